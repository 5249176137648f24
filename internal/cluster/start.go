package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/broker"
)

const bootPatience = 3 * time.Minute

// start starts the container and waits for ready, but no longer than the broker lives.
func (n *Node) start(ctx context.Context, ready func(context.Context) error) error {
	if err := n.awaitUnmounted(ctx); err != nil {
		return err
	}
	if err := n.docker.Start(ctx, n.id); err != nil {
		return fmt.Errorf("starting %s: %w", n.Name, err)
	}
	alive, died := context.WithCancelCause(ctx)
	defer died(nil)
	watch := await.Go(ctx, func(ctx context.Context) error {
		status, err := n.docker.AwaitExit(ctx, n.id)
		if err == nil {
			died(exited(status))
		}
		return nil
	})
	err := errors.Join(ready(alive), watch.Stop())
	if status, ok := errors.AsType[exited](context.Cause(alive)); ok {
		return fmt.Errorf("%s died while booting, with status %d; check QG_CONF, the image and Docker's memory limit. Its log says:\n%s",
			n.Name, int(status), n.lastWords(ctx))
	}
	return err
}

type exited int

func (exited) Error() string { return "the node exited" }

// awaitHeadStart returns once nodes that start now cannot overtake this one in founding the
// cluster. From 3.13 the oldest Erlang VM founds it. Before that, a node that is first
// at the lock would keep it while it waits for this one, so this one's database must exist.
func (n *Node) awaitHeadStart(ctx context.Context) error {
	ahead := `grep -q ^beam /proc/1/comm && { [ ! -e ~/joins-under-lock ] || [ -e ~/mnesia/rabbit@mq1/schema.DAT ]; } && echo ahead`
	if n.Host() != "" { // its age is told by its own clock, so it needs a longer lead
		ahead = listening(distributionPort) + " && " + ahead
	}
	return await.Until(ctx, string(n.Name)+" to found the cluster", bootPatience, func(ctx context.Context) error {
		answer, err := n.shell(ctx, ahead)
		if err == nil && answer != "ahead" {
			return errors.New("its Erlang VM or its database is not there yet")
		}
		return err
	})
}

func (n *Node) awaitAMQP(ctx context.Context) error {
	return await.Until(ctx, string(n.Name)+" to accept AMQP", bootPatience, func(ctx context.Context) error {
		if err := n.listens(ctx); err != nil {
			return err
		}
		conn, err := broker.Dial(ctx, n.AMQP, "readiness check")
		if err == nil {
			conn.Close()
		}
		return err
	})
}

// listens is a cheap first look where each connection costs a process in the container.
func (n *Node) listens(ctx context.Context) error {
	if n.Host() == "" {
		return nil
	}
	answer, err := n.shell(ctx, listening(amqpPort)+" && echo listens")
	if err == nil && answer != "listens" {
		return errors.New("it does not listen yet")
	}
	return err
}

func listening(port uint16) string {
	return fmt.Sprintf(`grep -qs ':%04X 0*:0000 0A' /proc/net/tcp /proc/net/tcp6`, port)
}
