package cluster

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
)

const (
	// quietTime is longer than any timer on which a queue writes out its buffers.
	quietTime = 500 * time.Millisecond
	// quietBytes allows for what an idle broker writes.
	quietBytes    = 64 << 10
	quietPatience = time.Minute
)

// Rest returns once the nodes have written out what they would sooner or later, with the bytes that they have sent to storage so far.
func (c *Cluster) Rest(ctx context.Context) (int64, error) {
	if err := await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error { return node.flush(ctx) }); err != nil {
		return 0, err
	}
	last, since := int64(-quietBytes), time.Now()
	return await.Value(ctx, "the nodes to stop writing", quietPatience, func(ctx context.Context) (int64, error) {
		written, err := c.sum(ctx, (*Node).bytesWritten)
		if err != nil {
			return 0, await.Hopeless(err)
		}
		if written-last >= quietBytes {
			last, since = written, time.Now()
		}
		if time.Since(since) < quietTime {
			return 0, fmt.Errorf("they were still writing %s ago", time.Since(since).Round(time.Millisecond))
		}
		return written, nil
	})
}

// LiveBytes is the memory that all brokers use, once their garbage is collected.
func (c *Cluster) LiveBytes(ctx context.Context) (int64, error) { return c.sum(ctx, (*Node).liveBytes) }

// bytesWritten is the kernel's count for the broker's process. It leaves out sockets.
func (n *Node) bytesWritten(ctx context.Context) (written int64, _ error) {
	line, err := n.shell(ctx, "grep ^write_bytes /proc/1/io")
	if err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(line, "write_bytes: %d", &written); err != nil {
		return 0, fmt.Errorf("the kernel does not say what %s has written: %s", n.Name, line)
	}
	return written, nil
}

func (c *Cluster) sum(ctx context.Context, of func(*Node, context.Context) (int64, error)) (int64, error) {
	var total atomic.Int64
	err := await.Each(ctx, c.Nodes, func(ctx context.Context, node *Node) error {
		amount, err := of(node, ctx)
		total.Add(amount)
		return err
	})
	return total.Load(), err
}
