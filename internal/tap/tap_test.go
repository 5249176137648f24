package tap

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// said is bytes from one side of a connection.
type said struct {
	from side
	data []byte
}

// pack writes a string with its length, and a number in its own size.
func pack(parts ...any) (data []byte) {
	for _, part := range parts {
		if text, isText := part.(string); isText {
			data = append(append(data, byte(len(text))), text...)
		} else {
			data, _ = binary.Append(data, binary.BigEndian, part)
		}
	}
	return data
}

func framed(kind frameKind, payload []byte) []byte {
	return pack(kind, uint16(1), uint32(len(payload)), payload, byte(frameEnd))
}

func call(m method, parts ...any) []byte {
	return framed(methodFrame, append(pack(m), pack(parts...)...))
}

// withContent adds a message of that id, in two body frames.
func withContent(start []byte, id string) []byte {
	header := framed(headerFrame, pack(uint32(60<<16), uint64(4), uint16(1<<messageID|1<<deliveryMode), byte(2), id))
	return slices.Concat(start, header, framed(bodyFrame, []byte("bo")), framed(bodyFrame, []byte("dy")))
}

const reserved, noTable = uint16(0), uint32(0)

func client(m method, parts ...any) said { return said{fromClient, call(m, parts...)} }
func server(m method, parts ...any) said { return said{fromBroker, call(m, parts...)} }

func publish(id, key string) said {
	return said{fromClient, withContent(call(basicPublish, reserved, "", key, byte(1)), id)}
}

func deliver(id string, tag uint64) said {
	return said{fromBroker, withContent(call(basicDeliver, "c", tag, byte(0), "", "q"), id)}
}

var declare = []said{client(queueDeclare, reserved, "q", byte(2), noTable), server(queueDeclare.ok(), "q")}

func consume(flags byte) []said {
	return []said{client(basicConsume, reserved, "", "", flags, noTable), server(basicConsume.ok(), "c")}
}

// witness is a history and a saboteur, who strikes at one step.
type witness struct {
	lines []string
	at    Step
	fault history.FaultKind
}

func (w *witness) Record(events ...history.Event) error {
	for _, e := range events {
		if !slices.Contains([]history.Kind{history.Declared, history.Subscribe, history.Cancel}, e.Kind) {
			w.lines = append(w.lines, strings.TrimSpace(string(e.Kind)+" "+string(e.ID)))
		}
	}
	return nil
}

func (w *witness) Choose(m Moment) history.FaultKind {
	if m.Step != w.at {
		return ""
	}
	return w.fault
}

func (w *witness) Strike(context.Context, history.Fault) error { return nil }

// overhear feeds a connection in pieces of a size. It returns how many bytes it would pass on from each side.
func (w *witness) overhear(talk []said, piece int) (passed [2]int) {
	live := topology.NewLive(&topology.Model{}, topology.Target{Version: "4.3", Nodes: 3})
	t := New(context.Background(), nil, live, w, w)
	defer t.Close()
	c := newConn(t, 1, "mq1")
	c.vhost = "/"
	var rest [2][]byte
	for _, s := range talk {
		for chunk := range slices.Chunk(s.data, piece) {
			rest[s.from] = append(rest[s.from], chunk...)
			var b batch
			_ = c.locked(func() { // a witness records without fail
				if b = c.observe(s.from, rest[s.from]); b.fault != "" {
					c.lose("a fault")
				}
			})
			rest[s.from], passed[s.from] = rest[s.from][b.read:], passed[s.from]+b.passed
			if b.need == 0 && b.fault == "" {
				return passed
			}
		}
	}
	return passed
}

var conversations = map[string]struct {
	talk []said
	want string
}{
	"a multiple ack spares what was nacked": {
		[]said{client(confirmSelect), publish("a", "q"), publish("b", "q"), publish("c", "q"), server(basicNack, uint64(2), byte(0)), server(basicAck, uint64(3), byte(1))},
		"publish a, publish b, publish c, refuse b, confirm a, confirm c"},
	"a return turns its confirm into a refusal": {
		[]said{client(confirmSelect), publish("a", "none"), {fromBroker, withContent(call(basicReturn, uint16(312), "NO_ROUTE", "", "none"), "a")}, server(basicAck, uint64(1), byte(0))},
		"publish a, refuse a"},
	"only a commit confirms": {
		[]said{client(txSelect), publish("a", "q"), client(txRollback), publish("b", "q"), client(txCommit), publish("c", "q"), server(txCommitOK)},
		"publish a, rolled-back a, publish b, publish c, confirm b"},
	"a closed channel leaves its publishes unknown": {
		[]said{client(confirmSelect), publish("a", "q"), server(channelClose, uint16(404), "NOT_FOUND"), publish("b", "q")},
		"publish a, break, unknown a, publish b, unknown b"},
	"acks, nacks and a tag too many": {
		append(consume(0), deliver("a", 1), deliver("b", 2), deliver("c", 3), deliver("d", 4), client(basicReject, uint64(2), byte(0)),
			client(basicAck, uint64(3), byte(1)), client(basicNack, uint64(0), byte(3)), client(basicAck, uint64(3), byte(0))),
		"deliver a, deliver b, deliver c, deliver d, reject b, ack a, ack c, requeue d, bad-tag"},
	"a rollback takes an ack back": {
		append(consume(0), client(txSelect), deliver("a", 1), client(basicAck, uint64(1), byte(0)), client(txRollback), server(channelCloseOK)),
		"deliver a, abandoned a"},
	"a message with no id is known by its body": {[]said{publish("", "q")}, "publish " + string(Identify("", []byte("body")))},
}

func TestATapUnderstandsAConversationInPiecesOfAnySize(t *testing.T) {
	for name, c := range conversations {
		for piece := 1; piece < 200; piece++ {
			var w witness
			var sent [2]int
			talk := slices.Concat(declare, c.talk)
			for _, s := range talk {
				sent[s.from] += len(s.data)
			}
			passed := w.overhear(talk, piece)
			if got := strings.Join(w.lines, ", "); got != c.want || passed != sent {
				t.Fatalf("%s: it recorded %q, and passed %v of %v bytes; want %q", name, got, passed, sent, c.want)
			}
		}
	}
}

func TestAFaultKeepsBackWhatItsMomentSays(t *testing.T) {
	confirmed := []said{client(confirmSelect), publish("a", "q"), server(basicAck, uint64(1), byte(0))}
	acked := append(consume(0), deliver("a", 1), client(basicAck, uint64(1), byte(0)))
	for _, c := range []struct {
		at   Step
		talk []said
		// lastPasses is whether all of the last thing said gets through.
		lastPasses bool
		want       string
	}{
		{Publishing, confirmed[:2], false, "publish a, break, unknown a"},
		{Confirming, confirmed, false, "publish a, break, unknown a"},
		{Delivering, acked[:3], true, "deliver a, break, abandoned a"},
		{Delivering, append(consume(2), deliver("a", 1)), false, "break, withheld a"},
		{Acking, acked, false, "deliver a, break, abandoned a"},
	} {
		w, talk := witness{at: c.at, fault: history.Silence}, slices.Concat(declare, c.talk)
		from := talk[len(talk)-1].from
		passed, whole := w.overhear(talk, 1000)[from], new(witness).overhear(talk, 1000)[from]
		if got := strings.Join(w.lines, ", "); got != c.want || (passed == whole) != c.lastPasses {
			t.Errorf("at step %d it recorded %q, and passed %d of %d bytes; want %q", c.at, got, passed, whole, c.want)
		}
	}
}

func TestAMalformedFrameEndsTheConnection(t *testing.T) {
	for name, data := range map[string][]byte{
		"oversized":      pack(methodFrame, uint16(1), uint32(usualFrame+1)),
		"unknown type":   framed(9, nil),
		"no end":         pack(heartbeatFrame, uint16(0), uint32(0), byte(0)),
		"short field":    call(basicPublish, reserved, byte(200)),
		"body, no start": framed(bodyFrame, []byte("x")),
		"bad table":      call(queueDeclare, reserved, "q", byte(0), uint32(3), "k", byte('?')),
	} {
		w, sound := witness{}, framed(heartbeatFrame, nil)
		passed := w.overhear([]said{{fromClient, slices.Concat(sound, data, sound)}}, 1000)[fromClient]
		if !slices.Equal(w.lines, []string{"malformed"}) || passed != len(sound) {
			t.Errorf("%s: it recorded %q, and passed %d bytes; want the %d of the frame before", name, w.lines, passed, len(sound))
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, c := range conversations {
		var sides [2][]byte
		for _, s := range slices.Concat(declare, c.talk) {
			sides[s.from] = append(sides[s.from], s.data...)
		}
		f.Add(sides[fromClient], sides[fromBroker])
	}
	f.Fuzz(func(t *testing.T, up, down []byte) {
		talk := []said{{fromClient, up}, {fromBroker, down}, {fromClient, up}}
		var whole, bytewise witness
		passed := whole.overhear(talk, 1<<20)
		if again := bytewise.overhear(talk, 1); again != passed || !slices.Equal(whole.lines, bytewise.lines) {
			t.Errorf("whole, it passed %v and recorded %q; byte by byte, %v and %q", passed, whole.lines, again, bytewise.lines)
		}
	})
}
