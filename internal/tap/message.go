package tap

import (
	"errors"
	"hash/maphash"
	"strconv"
	"unicode/utf8"

	"github.com/quorumgate/quorumgate/internal/history"
)

// contentSeed is new in each process, so that a history gives no way to guess a body.
var contentSeed = maphash.MakeSeed()

func contentName(sum uint64) string { return "content:" + strconv.FormatUint(sum, 36) }

// Identify is how a tap knows a message: by its id, or else by its body.
func Identify(id string, body []byte) history.MessageID {
	return identity(id, contentName(maphash.Bytes(contentSeed, body)))
}

func identity(id, content string) history.MessageID {
	switch {
	case id == "":
		return history.MessageID(content)
	case !utf8.ValidString(id): // JSON would make all such ids alike
		return history.MessageID(strconv.Quote(id))
	}
	return history.MessageID(id)
}

// message is one that is passing in one direction on a channel. Its body is summed up as it goes, and never kept.
type message struct {
	// by is the method that began it, and zero between messages.
	by method
	// exchange, key and mandatory are a publish's, reason a return's, and the others a delivery's.
	exchange, key string
	mandatory     bool
	reason        string
	from          *subscription
	tag           uint64
	redelivered   bool

	described  bool
	id         string
	headers    []byte
	persistent bool
	ttl        *int64
	left       uint64
	body       maphash.Hash
}

func (m *message) begin(by method) {
	*m = message{by: by, headers: m.headers[:0]}
	m.body.SetSeed(contentSeed)
}

// add takes a header or a body frame, and is true once the message is whole.
func (m *message) add(f frame) (whole bool, _ error) {
	switch {
	case m.by == 0 || m.described == (f.kind == headerFrame):
		return false, errors.New("a content frame is out of order")
	case f.kind == headerFrame:
		err := m.describe(fields{rest: f.payload})
		return m.left == 0, err
	case uint64(len(f.payload)) > m.left:
		return false, errors.New("a body is longer than its header says")
	}
	m.left -= uint64(len(f.payload))
	_, err := m.body.Write(f.payload)
	return m.left == 0, err
}

// The properties up to the last that matters, by their bit in a header's flags.
const (
	messageID = 7 + iota
	expiration
	_ // reply-to
	_ // correlation-id
	priority
	deliveryMode
	headers
	_ // content-encoding
	contentType
)

func (m *message) describe(f fields) error {
	const persistent = 2
	f.take(4) // class and weight
	m.described, m.left = true, f.number(8)
	flags := f.number(2)
	for property := contentType; property >= messageID; property-- {
		switch {
		case flags>>property&1 == 0:
		case property == headers:
			m.headers = append(m.headers, f.long()...)
		case property == deliveryMode:
			m.persistent = f.number(1) == persistent
		case property == priority:
			f.take(1)
		case property == expiration:
			if ttl, err := strconv.ParseInt(f.name(), 10, 64); err == nil { // the broker refuses any other
				m.ttl = &ttl
			}
		case property == messageID:
			m.id = f.name()
		default:
			f.short()
		}
	}
	return f.err
}

func (m *message) names() (id history.MessageID, content string) {
	content = contentName(m.body.Sum64())
	return identity(m.id, content), content
}
