package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/fault"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/traffic"
)

// rehearsal is the user's topology in a cluster.
type rehearsal struct {
	*run.Run
	cluster *cluster.Cluster
	version config.Version
	log     *history.Writer
	// model is what is loaded, and router routes by that. whole routes by all of the file.
	model         *topology.Model
	router, whole *topology.Router
	subjects      []*subject

	sent atomic.Int64
	// headers holds those of each message that has a route, by id, since its dead letter is routed by them too.
	headers map[string]topology.Object
}

func (p *rehearsal) perform(ctx context.Context) (err error) {
	step := func(title string, take func(context.Context) error) {
		if err == nil {
			err = p.Terminal.Step(title, func() (string, error) { return "", take(ctx) })
		}
	}
	step(fmt.Sprintf("load %d queues, and see what each became", len(p.model.Queues)), p.load)
	step("send messages along the routes, and the dead-letter routes", p.fill)
	for _, node := range cluster.Names(p.cluster.Nodes) {
		step("kill "+string(node)+", try every queue, and bring it back", func(ctx context.Context) error { return p.goWithout(ctx, node) })
	}
	step("crash every node, and start them again", p.crash)
	step("read every queue to its end", p.drain)
	return err
}

func (p *rehearsal) stage(queue cluster.Queue) scenario.Stage {
	queue.Cluster = p.cluster
	return scenario.NewStage(p.Run, RehearsalName, queue, p.log.In(queue.VHost))
}

// each works on every queue that is still in the rehearsal, side by side.
func (p *rehearsal) each(ctx context.Context, work func(*subject, context.Context) error) error {
	active := slices.DeleteFunc(slices.Clone(p.subjects), func(s *subject) bool { return s.excused })
	return await.Each(ctx, active, func(ctx context.Context, s *subject) error { return work(s, ctx) })
}

func (p *rehearsal) load(ctx context.Context) error {
	refused, err := p.cluster.Load(ctx, p.model)
	if err != nil {
		return err
	}
	p.model.Remarks = slices.Concat(p.model.Remarks, refused)
	for _, q := range p.model.Queues {
		p.subjects = append(p.subjects, &subject{Stage: p.stage(cluster.Queue{VHost: q.VHost, Name: q.Name}), model: q, nextID: p.nextID})
	}
	if err := p.each(ctx, (*subject).discover); err != nil {
		return err
	}
	for _, s := range p.subjects {
		if s.surprise != "" {
			p.Terminal.Warn(s.model.Subject(topology.OfQueue) + ": " + s.surprise)
		}
	}
	if err := errors.Join(p.log.RecordModel(p.model), p.cluster.SaveMetadata(ctx)); err != nil {
		return err
	}
	if refused != nil { // then the model's routes may not be the broker's
		p.model.Bindings = nil
	}
	p.router = topology.NewRouter(p.model)
	return nil
}

func (p *rehearsal) nextID() history.MessageID {
	return history.MessageID(fmt.Sprint("m-", p.sent.Add(1)))
}

// fill sends before and after the rejects, so that every queue is left with some.
func (p *rehearsal) fill(ctx context.Context) error {
	if err := p.sendAlongRoutes(ctx); err != nil {
		return err
	}
	defer func() {
		for _, s := range p.subjects {
			s.letGo()
		}
	}()
	// All are taken before any is rejected, so that none takes another's dead letter.
	err := p.each(ctx, func(s *subject, ctx context.Context) error {
		if s.model.DeadLetter == nil || s.model.AutoDelete { // that would go with the consumer that rejects
			return nil
		}
		return s.doom(ctx)
	})
	if err != nil {
		return err
	}
	routes := map[*subject]*history.Route{}
	for _, s := range p.subjects {
		routes[s] = p.deadLetterRoute(s)
	}
	if err := p.each(ctx, func(s *subject, ctx context.Context) error { return s.reject(ctx, routes[s]) }); err != nil {
		return err
	}
	return p.sendAlongRoutes(ctx)
}

// deadLetterRoute is nil if the message is not to be rejected after all.
func (p *rehearsal) deadLetterRoute(s *subject) *history.Route {
	if s.doomed == nil {
		return nil
	}
	headers := topology.Object{}
	maps.Copy(headers, p.headers[s.doomed.ID])
	deaths := []string{"x-first-death-"}
	if p.version.AtLeast("3.13") {
		deaths = append(deaths, "x-last-death-")
	}
	for _, death := range deaths {
		headers[death+"reason"], headers[death+"queue"], headers[death+"exchange"] = "rejected", s.model.Name, s.doomed.To.Exchange
	}
	exchange, m := deadLetterOf(s.model, topology.Message{Key: s.doomed.To.Key, Headers: headers})
	route := &history.Route{Exchange: exchange.Name, Key: m.Key, Queues: p.router.Names(exchange, m)}
	switch stranded := audit.StrandsDeadLetters(p.whole, s.model); {
	case len(route.Queues) > 0, stranded && !s.model.DeadLetter.AtLeastOnce:
		return route
	case stranded:
		s.untried = errors.New("its dead letters lead to no queue, so under at-least-once they would stay in it for good")
	case p.router.Exchange(exchange) == nil:
		s.untried = errors.New("its dead-letter exchange could not be loaded")
	}
	return nil // otherwise, it has nowhere to go only by the key that we made up, or in the sample
}

func (p *rehearsal) sendAlongRoutes(ctx context.Context) error {
	routes := routesOf(p.model, p.router)
	for _, vhost := range slices.Sorted(maps.Keys(routes)) {
		client, err := p.stage(cluster.Queue{VHost: vhost}).Client(ctx, "publisher")
		if err != nil {
			return err
		}
		publisher := traffic.Publisher{Client: client}
		var ids []history.MessageID
		for _, r := range routes[vhost] {
			id := p.nextID()
			ids, publisher.Routes, p.headers[string(id)] = append(ids, id), append(publisher.Routes, r.forTraffic(p.router)), r.Headers
		}
		if err := errors.Join(cmp.Or(publisher.Send(ctx, ids...), publisher.Settle(ctx)), publisher.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (p *rehearsal) goWithout(ctx context.Context, node quorum.Node) error {
	return p.suffer(ctx, fault.Only(node), func(s *subject, ctx context.Context) error { return s.probe(ctx, node) })
}

// crash first gives every queue a fresh message, which a TTL has the least time to take.
func (p *rehearsal) crash(ctx context.Context) error {
	if err := p.each(ctx, func(s *subject, ctx context.Context) error { return s.probe(ctx, "") }); err != nil {
		return err
	}
	return p.suffer(ctx, fault.All, func(*subject, context.Context) error { return nil })
}

// suffer kills nodes, works on each queue meanwhile, and returns once all is as well as it gets.
func (p *rehearsal) suffer(ctx context.Context, victims fault.Target, meanwhile func(*subject, context.Context) error) error {
	scene := p.stage(cluster.Queue{}).Scene
	if _, err := fault.Kill(victims).Inject(ctx, scene, nil); err != nil {
		return err
	}
	if err := p.each(ctx, meanwhile); err != nil {
		return err
	}
	if err := fault.Heal(ctx, scene); err != nil {
		return err
	}
	if err := p.cluster.AwaitJoined(ctx); err != nil {
		return err
	}
	return p.each(ctx, (*subject).recover)
}

// drain reads the queues with a TTL first, so that they send the others nothing more.
func (p *rehearsal) drain(ctx context.Context) error {
	for _, expiring := range []bool{true, false} {
		err := p.each(ctx, func(s *subject, ctx context.Context) error {
			if expiring != (s.model.TTL != nil) {
				return nil
			}
			return s.drain(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
