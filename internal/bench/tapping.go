package bench

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/tap"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const largeMessages = 20

// throughTap is the same loops behind a tap that records, and breaks nothing.
func (b bare) throughTap(ctx context.Context, c *cluster.Cluster, log *history.Writer) (bare, io.Closer, error) {
	known := &topology.Model{Queues: []*topology.Queue{{Ref: topology.Ref{VHost: "/", Name: b.queue}}}}
	t := tap.New(ctx, cluster.Endpoints(c.Nodes), topology.NewLive(known, topology.Target{Version: string(config.DefaultVersion)}), log, nil)
	doors, err := t.Open(1)
	b.address = doors.Balancer
	return b, t, err
}

// tapMemory counts all that this process allocates while it publishes, but for the one body that the loop sends.
func (b *bench) tapMemory(ctx context.Context, loop bare) error {
	for _, loop.size = range []int{1 << 10, 1 << 20, 15 << 20} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := loop.publish(ctx, largeMessages); err != nil {
			return err
		}
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc - uint64(loop.size)
		b.row(fmt.Sprintf("tap, %d messages of %d KiB, allocated", largeMessages, loop.size>>10), fmt.Sprintf("%.1f MB", float64(allocated)/1e6), "does not grow")
	}
	return nil
}
