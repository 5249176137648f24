package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/inbox"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// play is one scenario in progress, or one of its halves.
type play struct {
	Stage
	setup Setup
	half  string
	note  func(string)
	// image is the run's.
	image      string
	hostSwitch fault.HostSwitch
	// home is the node that led the queues at first.
	home quorum.Node

	// load is the traffic of a live scenario. The others have a publisher and a worker, once a step needs them.
	load             *traffic.Load
	publisher        *traffic.Publisher
	sent             int
	shift, bystander *shift
	effects          *inbox.DB

	// blow is the last fault, and probed when it was complete.
	blow   fault.Blow
	probed time.Time
}

// perform starts the traffic, and takes the scenario's steps.
func (p *play) perform(ctx context.Context, s Scenario) (err error) {
	defer func() { err = cmp.Or(err, p.dismissClients(), p.closeEffects()) }()
	defer func() { err = errors.Join(err, p.hostSwitch.Restore(ctx)) }()
	if slices.Contains(s.Holds, history.OneEffectPerMessage) {
		if err := p.openEffects(ctx); err != nil {
			return err
		}
	}
	if s.Live {
		p.load = traffic.StartLoad(ctx, p.Queue.Name, cluster.Endpoints(p.Queue.Nodes), p.History, p.setup.Publishing, p.effects)
		if err := p.load.Begin(ctx); err != nil {
			return err
		}
	} else {
		p.via = p.home // so that the clients are on the node that a fault of the leader takes
	}
	err = p.take(ctx, s.Steps)
	if errors.Is(err, cluster.ErrNoQueue) {
		return errors.Join(err, p.noteVanishing(ctx))
	}
	return err
}

// dismissClients ends all traffic at once.
func (p *play) dismissClients() (err error) {
	if p.load != nil {
		err = p.load.Stop()
	}
	if p.publisher != nil {
		err = errors.Join(err, p.publisher.Close())
	}
	return errors.Join(err, p.endShifts())
}

// noteVanishing records that the queue is gone, if a whole and healthy cluster still says so.
func (p *play) noteVanishing(ctx context.Context) error {
	if err := errors.Join(p.dismissClients(), p.Queue.AwaitJoined(ctx)); err != nil {
		return err
	}
	if _, err := p.Queue.Ask(ctx); !errors.Is(err, cluster.ErrNoQueue) {
		return nil
	}
	return p.History.Record(history.Event{Kind: history.Gone, Queue: p.Queue.Name, Reason: "the nodes no longer know the queue"})
}

func (p *play) take(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		if err := step(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) openEffects(ctx context.Context) (err error) {
	name := "effects.db"
	if p.half != "" {
		name = p.half + "-" + name
	}
	p.effects, err = inbox.Create(ctx, filepath.Join(p.LogDir, name), p.setup.Working.Guard)
	p.Reading.Effects = p.effects
	return err
}

// tallyEffects copies the database into the history, which is all that the judge reads.
func (p *play) tallyEffects(ctx context.Context) error {
	if p.effects == nil {
		return nil
	}
	ids, err := p.effects.Effects(ctx)
	if err != nil {
		return fmt.Errorf("reading the effects: %w", err)
	}
	var events []history.Event
	for _, id := range ids {
		events = append(events, history.Event{Kind: history.Handled, Queue: p.Queue.Name, ID: history.MessageID(id)})
	}
	return p.History.Record(append(events, history.Event{Kind: history.Tally, Queue: p.Queue.Name, Count: len(ids)})...)
}

func (p *play) closeEffects() error {
	if p.effects == nil {
		return nil
	}
	return p.effects.Close()
}
