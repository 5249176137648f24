package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// killLeaders kills, one after another, until each queue has seen its leader go. With alsoVisited, the application's nodes go first.
func (t *trial) killLeaders(ctx context.Context, alsoVisited bool) error {
	var nodes []quorum.Node
	if alsoVisited {
		nodes = t.tap.Visited()
	}
	for _, node := range nodes {
		if err := t.killUnheld(ctx, node); err != nil {
			return err
		}
	}
	for struck := map[topology.Ref]bool{}; ; {
		leads, err := t.leads(ctx)
		leads = slices.DeleteFunc(leads, func(l lead) bool { return struck[l.ref] })
		if err != nil || len(leads) == 0 {
			return err
		}
		for _, l := range leads {
			struck[l.ref] = l.leader == leads[0].leader
		}
		if err := t.killUnheld(ctx, leads[0].leader); err != nil {
			return err
		}
	}
}

func (t *trial) killUnheld(ctx context.Context, node quorum.Node) error {
	d := t.director
	if err := d.look(func() { d.blow = &blow{} }); err != nil {
		return err
	}
	if err := t.kill(ctx, heldKill{history.Fault{Kind: history.Kill, Nodes: []quorum.Node{node}}, make(chan struct{})}); err != nil {
		return err
	}
	return t.watch(ctx, func() bool { return d.blow == nil })
}

// kill returns once the node is back. The application's time to recover runs from then.
func (t *trial) kill(ctx context.Context, held heldKill) error {
	t.tap.EndSilence()
	node := held.Nodes[0]
	leads, err := t.leads(ctx)
	if err == nil {
		err = t.cluster.SaveMetadata(ctx)
	}
	if err != nil {
		return err
	}
	// The fault is told by a queue that the node leads, if there is one.
	var about cluster.Queue
	if len(leads) > 0 {
		about = leads[max(0, slices.IndexFunc(leads, func(l lead) bool { return l.leader == node }))].queue
	}
	scene := t.stage(about).Scene
	t.tap.Avoid(node)
	blow, err := fault.Kill(fault.Only(node)).Inject(ctx, scene, tapped{t, held, about.VHost})
	if err == nil {
		t.Terminal.Note(blow.String())
		err = fault.Heal(ctx, scene)
	}
	if err == nil {
		err = t.cluster.AwaitJoined(ctx)
	}
	if err == nil {
		_, err = t.leads(ctx)
	}
	if err != nil {
		return fmt.Errorf("killing %s, and bringing it back: %w", node, err)
	}
	t.tap.Avoid("")
	d := t.director
	return d.look(func() { d.blow.due = time.Now().Add(d.recover) })
}

// tapped is the application's traffic, as a fault sees it.
type tapped struct {
	*trial
	held  heldKill
	vhost string
}

func (t tapped) RecordMidFlight(_ context.Context, e history.Event) error {
	hit := t.tap.Aim(&t.held.Fault)
	e.Fault, e.VHost = &t.held.Fault, t.vhost
	return errors.Join(t.director.look(func() { t.director.traps.spare(hit) }), t.director.Record(e))
}

// Probe lets the connection that was held go on, now that its node is dead.
func (t tapped) Probe(context.Context) error {
	close(t.held.release)
	return nil
}
