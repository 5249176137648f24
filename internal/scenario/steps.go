package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// watchTime is how long silence is observed. Nothing can signal that a confirm will never come.
const watchTime = 2500 * time.Millisecond

// Step is one thing that a scenario does. It returns once that is done, and only records.
type Step func(context.Context, *play) error

// strike injects a fault. Under live traffic, it does so while messages are in flight.
func strike(f fault.Fault) Step {
	return func(ctx context.Context, p *play) error {
		if p.load == nil {
			return p.inject(ctx, f, nil)
		}
		return p.inject(ctx, f, liveTraffic{p})
	}
}

func (p *play) inject(ctx context.Context, f fault.Fault, during fault.Traffic) (err error) {
	if p.blow, err = f.Inject(ctx, p.Scene, during); err != nil {
		return err
	}
	p.note(p.blow.String())
	for _, q := range p.others(peer, parking, delay) {
		if q.MemberCount() > 1 && err == nil {
			_, err = q.AwaitLeader(ctx)
		}
	}
	return err
}

type liveTraffic struct{ p *play }

func (t liveTraffic) RecordMidFlight(ctx context.Context, e history.Event) error {
	return t.p.load.RecordMidFlight(ctx, e)
}

// Probe notes when the watch begins.
func (t liveTraffic) Probe(context.Context) error {
	t.p.probed = time.Now()
	t.p.load.Probe()
	return nil
}

// writesGoOn waits for new confirms at every publisher that the last fault has left a way to a majority.
func writesGoOn(ctx context.Context, p *play) error {
	var silent []quorum.Node
	if p.blow.Kind.KeepsClients() {
		silent = p.blow.Victims
	}
	return p.load.AwaitWrites(ctx, silent)
}

// watch gives nodes that must not confirm the time to do so.
func watch(ctx context.Context, p *play) error {
	select {
	case <-time.After(watchTime - time.Since(p.probed)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// heal undoes the last fault, and returns once the cluster and its traffic are as before it.
func heal(ctx context.Context, p *play) error {
	if err := fault.Heal(ctx, p.Scene, p.hostSwitch.Restore); err != nil {
		return err
	}
	if p.load == nil {
		return p.Queue.AwaitJoined(ctx)
	}
	// Before any restart, which would hide a channel that has stalled.
	if err := p.load.AwaitWrites(ctx, nil); err != nil {
		return err
	}
	if err := fault.Rejoin(ctx, p.Scene, p.blow.Victims); err != nil {
		return err
	}
	if err := p.load.AwaitWrites(ctx, nil); err != nil {
		return err
	}
	p.note("healed: every member is in step, and writes go on")
	return p.load.Spread(ctx)
}

// backlog leaves the consumers count more messages behind.
func backlog(count int) Step {
	return func(ctx context.Context, p *play) error { return p.load.Backlog(ctx, count) }
}

// leanOnReturned kills others until the majority needs the last fault's victim, and has the queue read through it.
func leanOnReturned(ctx context.Context, p *play) error {
	p.via = p.blow.Victims[0]
	return strike(fault.Kill(fault.MinorityWithout(p.via)))(ctx, p)
}

// eachNode strikes one node after another, and takes the steps after each.
func eachNode(harm func(fault.Target) fault.Fault, then ...Step) Step {
	return func(ctx context.Context, p *play) error {
		var steps []Step
		for _, node := range p.Queue.Nodes {
			steps = append(append(steps, strike(harm(fault.Only(node.Name)))), then...)
		}
		return p.take(ctx, steps)
	}
}

// leadFromSide puts the leader among the nodes that a partition cuts off.
func leadFromSide(ctx context.Context, p *play) error { return p.leadFrom(ctx, p.Queue.Side()) }

// leadFromMajority puts the leader among the others.
func leadFromMajority(ctx context.Context, p *play) error {
	return p.leadFrom(ctx, cluster.Names(p.Queue.Nodes[:quorum.Majority(p.Queue.Size)]))
}

func leadFromAny(ctx context.Context, p *play) error {
	return p.leadFrom(ctx, cluster.Names(p.Queue.Nodes))
}

func (p *play) leadFrom(ctx context.Context, nodes []quorum.Node) error {
	if err := p.Queue.LeadFrom(ctx, nodes[p.Choices.IntN(len(nodes))]); err != nil || p.load == nil {
		return err
	}
	return p.load.AwaitWrites(ctx, nil)
}

// drain ends the traffic in good order, and reads each queue to its end: the main one first, since messages move on from it.
func drain(ctx context.Context, p *play) error {
	if p.load != nil {
		if err := p.load.Finish(ctx); err != nil {
			return err
		}
	}
	if err := p.dismissClients(); err != nil {
		return err
	}
	if _, err := p.Drain(ctx, "marker"); err != nil {
		return err
	}
	for _, q := range p.setup.Others {
		stage := p.on(p.queue(q))
		stage.Reading.Parked = q.Purpose == parking
		if _, err := stage.Drain(ctx, history.MessageID("marker-"+q.Name)); err != nil {
			return err
		}
	}
	return p.tallyEffects(ctx)
}

// writeOff ends the traffic, and records that the last fault destroyed every copy of the queue.
func writeOff(_ context.Context, p *play) error {
	members := p.blow.Before.Members
	if p.blow.Kind != history.Destroy || slices.ContainsFunc(members, func(n quorum.Node) bool { return !slices.Contains(p.blow.Victims, n) }) {
		return fmt.Errorf("not all of the queue's members (%s) were destroyed", quorum.Join(members))
	}
	if err := p.dismissClients(); err != nil {
		return err
	}
	return p.History.Record(history.Event{Kind: history.Gone, Queue: p.Queue.Name, Reason: "the storage of every member was destroyed"})
}

// killLeader kills the node that the clients are connected to.
func killLeader(ctx context.Context, p *play) error {
	if err := p.leadFromHome(ctx); err != nil {
		return err
	}
	return p.inject(ctx, fault.Kill(fault.Leader), nil)
}

// leadFromHome undoes any stray election.
func (p *play) leadFromHome(ctx context.Context) error {
	if cmp.Or(p.Queue.Shape.Type, cluster.Quorum) != cluster.Quorum {
		return nil
	}
	return p.Queue.LeadFrom(ctx, p.home)
}
