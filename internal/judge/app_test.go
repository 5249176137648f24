package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func tapped(kind history.Kind, id history.MessageID, wire history.Wire) history.Event {
	wire.Command = 1
	return history.Event{Kind: kind, ID: id, Client: "app1#1", Node: "mq1", Wire: &wire}
}

func tappedPublish(id history.MessageID, content string) history.Event {
	return tapped(history.Publish, id, history.Wire{Content: content, Mandatory: true})
}

func plain(kind history.Kind, id history.MessageID) history.Event {
	return history.Event{Kind: kind, ID: id}
}

func stored(id history.MessageID, content string) []history.Event {
	return []history.Event{tappedPublish(id, content), plain(history.Confirm, id)}
}

func consumed(id history.MessageID) []history.Event {
	return []history.Event{tapped(history.Deliver, id, history.Wire{Tag: 1}), tapped(history.Ack, id, history.Wire{Tag: 1})}
}

func ended(status int) history.Event { return tapped(history.Exit, "", history.Wire{Status: status}) }

var (
	connect   = tapped(history.Connect, "", history.Wire{Heartbeat: 3})
	consumes  = tapped(history.Subscribe, "", history.Wire{})
	recovered = plain(history.Recovered, "")
)

// cutOff is an application up to where a cut has left its publish of "b" unknown, and taken its consumer.
func cutOff(settings topology.Queue) *story {
	s := newStory()
	s.header.App, s.header.Proofs = &history.App{Commands: []string{"work"}, Recover: 30_000_000}, []history.Proof{history.AppExercised}
	s.header.Guarantees = []history.Guarantee{history.SentIsStored, history.ConfirmedIsDelivered, history.DeliveredIsHandled, history.ClientsReturn}
	broken, cancel := tapped(history.Break, "", history.Wire{}), tapped(history.Cancel, "", history.Wire{})
	broken.Count, cancel.Reason, settings.Name = 1, "the cut", queue
	return s.tell(history.Event{Kind: history.Declared, Model: &topology.Model{Queues: []*topology.Queue{&settings}}}, connect, consumes).
		tell(stored("a", "A")...).tell(consumed("a")...).
		tell(tappedPublish("b", "B"), inject(history.CutBeforeBroker, nil, "mq1"), effect(nil), broken, plain(history.Unknown, "b"), cancel)
}

func (s *story) back() *story { return s.tell(connect, consumes, recovered) }

func (s *story) mended() *story { return s.back().tell(stored("b", "B")...).tell(consumed("b")...) }

// stopped has the run find these left in the queue.
func (s *story) stopped(after time.Duration, left ...history.MessageID) *story {
	s.wait(after, plain(history.Stopping, ""))
	for _, id := range left {
		s.tell(read(id)...)
	}
	return s.drain("mq1", "mq2")
}

func (s *story) withEffects(listed int, ids ...history.MessageID) *story {
	s.header.Guarantees, s.events = append(s.header.Guarantees, history.OneEffectPerMessage), s.events[:len(s.events)-1]
	for _, id := range ids {
		s.tell(plain(history.Handled, id))
	}
	return s.tell(history.Event{Kind: history.Tally, Count: listed}, plain(history.End, ""))
}

func TestAnApplicationIsBlamedForWhatItDidAndNothingElse(t *testing.T) {
	const late = time.Minute
	cut := func() *story { return cutOff(topology.Queue{Members: 3}) }
	later := func(s *story, id history.MessageID) *story {
		return s.wait(2*time.Second, tappedPublish(id, "L")).tell(consumed(id)...)
	}
	for name, c := range map[string]struct {
		*story
		want []verdict.Rule
	}{
		"it resends":                    {cut().mended().stopped(late), nil},
		"it resends under a new id":     {cut().back().tell(stored("c", "B")...).stopped(late, "c"), nil},
		"the unknown one arrived":       {cut().back().stopped(late, "b"), nil},
		"it does not resend":            {cut().back().tell(stored("c", "C")...).stopped(late, "c"), []verdict.Rule{verdict.NeverResent}},
		"the stop came too soon":        {cut().back().stopped(time.Second), nil},
		"a publish is cut by the stop":  {cut().mended().tell(tappedPublish("c", "C")).stopped(late), nil},
		"a confirmed message is gone":   {cut().mended().tell(stored("c", "C")...).stopped(late), []verdict.Rule{verdict.ConfirmedLost}},
		"it may have expired":           {cutOff(topology.Queue{TTL: new(int64(5000))}).mended().tell(stored("c", "C")...).stopped(late), nil},
		"it cannot have expired":        {cutOff(topology.Queue{TTL: new(int64(500_000))}).mended().tell(stored("c", "C")...).stopped(late), []verdict.Rule{verdict.ConfirmedLost}},
		"one of two alike is gone":      {cut().mended().tell(stored("c", "C")...).tell(stored("c", "C")...).stopped(late, "c"), []verdict.Rule{verdict.ConfirmedLost}},
		"it stays away":                 {cut().tell(plain(history.Overdue, "")).stopped(late, "b"), []verdict.Rule{verdict.NeverReconnected}},
		"it comes back deaf":            {cut().tell(connect, plain(history.Overdue, "")).stopped(late, "b"), []verdict.Rule{verdict.NeverResubscribed}},
		"it crashes":                    {cut().tell(ended(1), recovered).stopped(0), []verdict.Rule{verdict.NeverResent, verdict.NeverReconnected}},
		"it exits 0 with work left":     {cut().tell(ended(0), recovered).stopped(0, "b"), []verdict.Rule{verdict.NeverReconnected}},
		"it exits 0 with its work done": {cut().tell(consumed("b")...).tell(ended(0), recovered).stopped(0), nil},
		"it fails by itself":            {cut().mended().tell(ended(1)).stopped(0), []verdict.Rule{"command-failed"}},
		"it got no time to recover":     {cut().stopped(0, "b"), []verdict.Rule{"fault-missed"}},
		"a delivery is withheld":        {cut().back().tell(stored("b", "B")...).tell(tapped(history.Withheld, "b", history.Wire{})).stopped(0), []verdict.Rule{verdict.AutoAckLoss}},
		"it acks a dead tag": {cut().tell(tapped(history.Abandoned, "a", history.Wire{Tag: 4})).mended().tell(tapped(history.BadTag, "", history.Wire{Tag: 4})).stopped(0),
			[]verdict.Rule{verdict.StaleAck}},
		"it acks twice":   {cut().mended().tell(tapped(history.BadTag, "", history.Wire{Tag: 1})).stopped(0), nil},
		"one effect each": {cut().mended().stopped(0).withEffects(2, "a", "b"), nil},
		"two effects":     {cut().mended().stopped(0).withEffects(3, "a", "b", "b"), []verdict.Rule{verdict.EffectDoubled}},
		"a resend's effect under a new id": {cut().back().tell(stored("c", "B")...).tell(consumed("b")...).tell(consumed("c")...).stopped(0).withEffects(3, "a", "b", "c"),
			[]verdict.Rule{verdict.EffectDoubled}},
		"an effect is passed over":      {later(cut().mended(), "z").stopped(0).withEffects(2, "a", "z"), []verdict.Rule{verdict.EffectMissing}},
		"the stop cuts an effect short": {cut().mended().stopped(0).withEffects(1, "a"), nil},
		"effects have ceased":           {cut().mended().stopped(late).withEffects(1, "a"), []verdict.Rule{verdict.EffectMissing}},
		"effects may have ceased":       {cut().mended().stopped(10*time.Second).withEffects(1, "a"), []verdict.Rule{"effects-not-counted"}},
		"a long expiration explains nothing": {cut().mended().tell(tapped(history.Publish, "c", history.Wire{TTL: new(int64(500_000))}), plain(history.Confirm, "c")).stopped(late),
			[]verdict.Rule{verdict.ConfirmedLost}},
		"a resend among many alike": {cut().back().tell(stored("c", "B")...).tell(stored("d", "B")...).stopped(late, "c", "d"), []verdict.Rule{"messages-alike"}},
		"no effect at all":          {cut().mended().stopped(0).withEffects(0), []verdict.Rule{verdict.EffectMissing}},
		"effects name no message":   {cut().mended().stopped(0).withEffects(2), []verdict.Rule{"effects-not-counted"}},
	} {
		v := c.judge()
		v.Findings = slices.DeleteFunc(v.Findings, func(f verdict.Finding) bool { return f.Severity == verdict.Warning })
		if !slices.Equal(rules(v), c.want) {
			t.Errorf("%s: got %+v, want %v", name, v.Findings, c.want)
		}
	}
}

func TestMessagesThatAreAlikeCostAClaim(t *testing.T) {
	v := cutOff(topology.Queue{}).mended().tell(stored("b", "B")...).stopped(time.Minute, "b").judge()
	if v.Outcome != verdict.Pass || !slices.Contains(rules(v), "messages-alike") || slices.Contains(v.Guarantees, string(history.SentIsStored)) {
		t.Errorf("got %+v", v)
	}
}
