package tap

import (
	"bytes"
	"slices"
	"sync"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const mostRemembered = 4096

// routes tells where the broker will send a publish, by what all clients have declared.
type routes struct {
	mu   sync.Mutex
	live *topology.Live
	// users counts each queue's consumers.
	users map[topology.Ref]int
	// remembered holds what router has said.
	router     *topology.Router
	remembered map[address]destination
}

type address struct {
	exchange topology.Ref
	key      string
}

type destination struct {
	*history.Route
	// lasting is the first of its queues that is not temporary, if any.
	lasting string
}

func (r *routes) change(act func(*topology.Live)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	act(r.live)
}

func (r *routes) queues() (all []*topology.Queue) {
	r.change(func(live *topology.Live) { all = live.Queues() })
	return all
}

func (r *routes) lasts(queue topology.Ref) (lasting bool) {
	r.change(func(live *topology.Live) {
		q := live.Router().Queue(queue)
		lasting = q != nil && !q.Temporary()
	})
	return lasting
}

func (r *routes) join(queue topology.Ref) {
	r.change(func(*topology.Live) { r.users[queue]++ })
}

// leave is true if the queue goes with this consumer.
func (r *routes) leave(queue topology.Ref) (goes bool) {
	r.change(func(live *topology.Live) {
		if r.users[queue]--; r.users[queue] == 0 {
			delete(r.users, queue)
			q := live.Router().Queue(queue)
			goes = q != nil && q.AutoDelete
		}
	})
	return goes
}

func (r *routes) of(exchange topology.Ref, key string, encodedHeaders []byte) (destination, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := r.live.Router(); now != r.router || len(r.remembered) == mostRemembered {
		r.router, r.remembered = now, map[address]destination{}
	}
	if len(encodedHeaders) > 0 && (r.router.ReadsHeaders() || bytes.Contains(encodedHeaders, []byte("CCA"))) { // CC or BCC, and its type
		var f fields
		headers := f.tableIn(encodedHeaders, 0)
		return r.find(exchange, key, headers), f.err
	}
	to, known := r.remembered[address{exchange, key}]
	if !known {
		to = r.find(exchange, key, nil)
		r.remembered[address{exchange, key}] = to
	}
	return to, nil
}

func (r *routes) find(exchange topology.Ref, key string, headers topology.Object) destination {
	copies, _ := headers["CC"].([]any)
	blindCopies, _ := headers["BCC"].([]any)
	queues := []string{}
	for _, each := range slices.Concat([]any{key}, copies, blindCopies) {
		if key, isText := each.(string); isText {
			queues = append(queues, r.router.Names(exchange, topology.Message{Key: key, Headers: headers})...)
		}
	}
	slices.Sort(queues)
	to := destination{Route: &history.Route{Exchange: exchange.Name, Key: key, Queues: slices.Compact(queues)}}
	for _, name := range to.Queues {
		if to.lasting == "" && !r.router.Queue(topology.Ref{VHost: exchange.VHost, Name: name}).Temporary() {
			to.lasting = name
		}
	}
	return to
}
