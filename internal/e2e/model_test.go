package e2e_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/rehearse"
	"github.com/quorumgate/quorumgate/internal/topology"
)

func TestTheModelAgreesWithTheBroker(t *testing.T) {
	t.Parallel()
	compareModels(t, "4.3", 3)
}

// compareModels loads made-up topologies into a real cluster, and holds the model to what the broker does with them.
func compareModels(t *testing.T, series string, seeds uint64) {
	l := newLab(t, "QG_VERSION="+series)
	l.run("cluster").want(0)
	a := l.access()
	for seed := range seeds {
		for name, compare := range map[string]func(twins){"settings": twins.compareSettings, "routing": twins.compareRouting} {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				g := generator{rand.New(rand.NewPCG(seed, 0)), fmt.Sprint(name, "/", seed)}
				compare(twins{lab{t, l.dir, l.name, l.env, nil}, g, a, series})
			})
		}
	}
}

// twins are a vhost of the broker, and the model of it.
type twins struct {
	lab
	generator
	broker access
	series string
}

// load imports the sections in order, and returns the model. With singly, a refusal costs only its own entry.
func (w twins) load(file map[topology.Section][]object, singly bool) *topology.Model {
	for _, section := range topology.LoadOrder {
		size := len(file[section]) + 1
		if singly {
			size = 1
		}
		for entries := range slices.Chunk(file[section], size) {
			for _, entry := range entries {
				entry["vhost"] = w.vhost
			}
			body, _ := json.Marshal(object{string(section): entries})
			request, err := http.NewRequestWithContext(w.Context(), http.MethodPost, w.broker.management+"/api/definitions", bytes.NewReader(body))
			w.check(err)
			request.SetBasicAuth(w.broker.user, w.broker.password)
			request.Header.Set("Content-Type", "application/json")
			response, err := http.DefaultClient.Do(request)
			w.check(err)
			if w.check(response.Body.Close()); response.StatusCode != http.StatusNoContent && !singly {
				w.Fatalf("importing %s: %s", body, response.Status)
			}
		}
	}
	text, _ := json.Marshal(file)
	parsed, err := topology.Parse(text)
	w.check(err)
	return topology.Build([]topology.File{parsed}, topology.Target{Version: w.series, Nodes: 3})
}

func (w twins) channel() *amqp.Channel {
	conn, err := amqp.Dial(fmt.Sprintf("amqp://%s:%s@%s/%s", w.broker.user, w.broker.password, w.broker.amqp, url.PathEscape(w.vhost)))
	w.check(err)
	w.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	w.check(err)
	w.check(channel.Confirm(false))
	return channel
}

func (w twins) publish(channel *amqp.Channel, exchange, id string, m topology.Message) (confirmed bool) {
	to := rehearse.Address(exchange, m)
	pending, err := channel.PublishWithDeferredConfirm(to.Exchange, to.Key, false, false, amqp.Publishing{MessageId: id, Headers: to.Headers})
	w.check(err)
	return pending.Wait()
}

func (w twins) takeAll(channel *amqp.Channel, queue string) (ids []string) {
	for {
		d, got, err := channel.Get(queue, true)
		if w.check(err); !got {
			return ids
		}
		ids = append(ids, d.MessageId)
	}
}

func (w twins) compareRouting() {
	model := w.load(w.routing(), false)
	router, channel := topology.NewRouter(model), w.channel()
	want, got := map[string][]string{}, map[string][]string{}
	for i := range 150 {
		exchange, m := w.message()
		id := fmt.Sprintf("%d to %q: %+v", i, exchange, m)
		w.publish(channel, exchange, id, m)
		for q := range router.Route(topology.Ref{VHost: w.vhost, Name: exchange}, m) {
			want[q.Name] = slices.Compact(append(want[q.Name], id))
		}
	}
	for _, q := range model.Queues {
		if ids := w.takeAll(channel, q.Name); ids != nil {
			got[q.Name] = ids
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) < 3 {
		w.Errorf("(-model +broker):\n%s", diff)
	}
}

// inForce asks for each queue's type and policies, and for a quorum queue, the settings that its state machine has.
const inForce = `
	Text = fun(B) when is_binary(B) -> B; (_) -> <<>> end,
	Number = fun(N) when is_integer(N), N >= 0 -> N; (_) -> null end,
	base64:encode(iolist_to_binary(rabbit_json:encode([begin
		Common = #{name => element(4, amqqueue:get_name(Q)), policy => Text(rabbit_policy:name(Q)), operator_policy => Text(rabbit_policy:name_op(Q))},
		case {amqqueue:get_type(Q), rabbit_policy:get(<<"ha-mode">>, Q)} of
			{rabbit_stream_queue, _} -> Common#{type => stream};
			{rabbit_classic_queue, undefined} -> Common#{type => classic};
			{rabbit_classic_queue, _} -> Common#{type => mirrored};
			_ ->
				{ok, {_, #{config := C}}, _} = ra:local_query(amqqueue:get_pid(Q), fun rabbit_fifo:overview/1),
				Common#{type => quorum, ttl => Number(maps:get(msg_ttl, C)), expires => Number(maps:get(expires, C)), max_length => Number(maps:get(max_length, C)),
					max_bytes => Number(maps:get(max_bytes, C)), delivery_limit => Number(maps:get(delivery_limit, C))}
		end
	end || Q <- rabbit_amqqueue:list(<<"%s">>)]))).`

func (w twins) compareSettings() {
	model := w.load(w.settings(), true)
	var want, got []topology.Queue
	for _, q := range model.Queues {
		asked := topology.Queue{Ref: topology.Ref{Name: q.Name}, Type: q.Type, Policy: q.Policy, OperatorPolicy: q.OperatorPolicy}
		if q.Type == topology.Quorum {
			asked.TTL, asked.Expires, asked.MaxLength, asked.MaxBytes, asked.DeliveryLimit = q.TTL, q.Expires, q.MaxLength, q.MaxBytes, q.DeliveryLimit
		}
		if asked.DeliveryLimit != nil && *asked.DeliveryLimit < 0 { // as Number has it
			asked.DeliveryLimit = nil
		}
		want = append(want, asked)
	}
	text, err := base64.StdEncoding.DecodeString(strings.Trim(w.rabbitmqctl("mq1", "eval", fmt.Sprintf(inForce, w.vhost)), `<">`))
	w.check(err)
	w.check(json.Unmarshal(text, &got))
	undecided := func(name string) bool {
		return slices.ContainsFunc(model.Remarks, func(r topology.Remark) bool { return r.Trouble == topology.Undecided && r.Name == name })
	}
	isUndecided := func(q topology.Queue) bool { return undecided(q.Name) }
	byName := cmpopts.SortSlices(func(a, b topology.Queue) bool { return a.Name < b.Name })
	if diff := cmp.Diff(slices.DeleteFunc(want, isUndecided), slices.DeleteFunc(got, isUndecided), byName, cmpopts.IgnoreUnexported(topology.Queue{})); diff != "" {
		w.Fatalf("the model's remarks: %+v\n(-model +broker):\n%s", model.Remarks, diff)
	}
	w.compareBehaviour(slices.DeleteFunc(model.Queues[len(sinks):], func(q *topology.Queue) bool { return undecided(q.Name) }))
}

// compareBehaviour overfills each queue, and then rejects a message.
func (w twins) compareBehaviour(queues []*topology.Queue) {
	const offered = 7
	channel := w.channel()
	want, got := map[string]string{}, map[string]string{}
	for _, q := range queues {
		if q.Type == topology.Stream || strings.Contains(q.Name, "\n") {
			continue
		}
		nacked := false
		for range offered {
			nacked = !w.publish(channel, "", q.Name, topology.Message{Key: q.Name}) || nacked
		}
		d, _, err := channel.Get(q.Name, false)
		w.check(err)
		w.check(d.Reject(false))
		kept, wantKept := 1+len(w.takeAll(channel, q.Name)), offered
		wantNacks := q.MaxLength != nil && q.Overflow != topology.DropHead
		if q.MaxLength != nil {
			wantKept = int(*q.MaxLength)
		}
		if overshoots := wantNacks && q.Type == topology.Quorum; nacked != wantNacks || kept != wantKept && (!overshoots || kept != wantKept+1) {
			w.Errorf("%q kept %d, and nacked: %t; the model has %+v", q.Name, kept, nacked, q)
		}
		if q.DeadLetter != nil {
			want[q.Name] = *q.DeadLetter.Key
		}
	}
	w.check(await.Until(w.Context(), "the dead letters", time.Minute, func(context.Context) error {
		for _, sink := range sinks {
			for _, id := range w.takeAll(channel, sink) {
				got[id] = sink
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("(-model +broker):\n%s", diff)
		}
		return nil
	}))
}
