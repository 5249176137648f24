package fault

import (
	"context"
	"sync"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// Company is scenes that take the same steps side by side, and so suffer the very
// same faults. Each asks, records and proves for itself. A nil Company is one scene alone.
type Company struct {
	size int

	mu      sync.Mutex
	meeting *meeting
	victims []quorum.Node
}

type meeting struct {
	present int
	over    chan struct{}
	err     error
}

// NewCompany needs the context of all its scenes to end when one of them fails.
func NewCompany(size int) *Company { return &Company{size: size} }

// once waits for every scene to get here, and has the last one act for all.
func (c *Company) once(ctx context.Context, act func(context.Context) error) error {
	if c == nil {
		return act(ctx)
	}
	m, last := c.arrive()
	if last {
		m.err = act(ctx)
		close(m.over)
	}
	select {
	case <-m.over:
		return m.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Company) arrive() (m *meeting, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.meeting == nil || c.meeting.present == c.size {
		c.meeting = &meeting{over: make(chan struct{})}
	}
	c.meeting.present++
	return c.meeting, c.meeting.present == c.size
}

// agreeOn returns one choice of victims to all. A scene whose leader it spares will show that.
func (c *Company) agreeOn(ctx context.Context, own []quorum.Node) ([]quorum.Node, error) {
	if c == nil {
		return own, nil
	}
	err := c.once(ctx, func(context.Context) error {
		c.victims = own
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.victims, nil
}
