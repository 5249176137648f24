package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/image"
)

// These helpers look at a cluster, and meddle with it, behind the product's back.

const verifyQueue = "quorumgate.verify"

func (l lab) docker(args ...string) string {
	l.Helper()
	return strings.TrimSpace(l.start("docker", args...).want(0))
}

func (l lab) filter() string { return "--filter=label=quorumgate.cluster=" + l.name }

func (l lab) container(node string) string {
	l.Helper()
	return l.docker("ps", "-aq", l.filter(), "--filter=label=quorumgate.node="+node)
}

func (l lab) running() []string {
	l.Helper()
	return slices.Sorted(strings.FieldsSeq(l.docker("ps", l.filter(), `--format={{.Label "quorumgate.node"}}`)))
}

func (l lab) wantRunning(count int) {
	l.Helper()
	if running := l.running(); len(running) != count {
		l.Fatalf("these nodes are running: %v; want %d", running, count)
	}
}

func (l lab) wantNothingLeft() {
	l.Helper()
	if left := l.left(); left != "" {
		l.Fatalf("these Docker objects are left: %s", left)
	}
}

func (l lab) rabbitmqctl(node string, args ...string) string {
	l.Helper()
	return l.docker(append([]string{"exec", "-u", "rabbitmq", l.container(node), "rabbitmqctl"}, args...)...)
}

// access is what status tells of a running node.
type access struct{ amqp, management, user, password string }

func (l lab) access() access {
	l.Helper()
	status := l.run("status").want(0)
	found := regexp.MustCompile(`(?s)running +amqp://(\S+) +(http://\S+).*user (\S+), password (\S+)`).FindStringSubmatch(status)
	if found == nil {
		l.Fatalf("status names no running node and login:\n%s", status)
	}
	return access{found[1], found[2], found[3], found[4]}
}

// meddle works on a channel to a running node.
func (l lab) meddle(work func(*amqp.Channel) error) {
	l.Helper()
	a := l.access()
	conn, err := amqp.Dial(fmt.Sprintf("amqp://%s:%s@%s", a.user, a.password, a.amqp))
	l.check(err)
	defer conn.Close()
	channel, err := conn.Channel()
	l.check(err)
	l.check(channel.Confirm(false))
	l.check(work(channel))
}

func purge(channel *amqp.Channel) error {
	_, err := channel.QueuePurge(verifyQueue, false)
	return err
}

func forge(id string) func(*amqp.Channel) error {
	return func(channel *amqp.Channel) error {
		pending, err := channel.PublishWithDeferredConfirm("", verifyQueue, true, false, amqp.Publishing{MessageId: id, Body: []byte("forged")})
		if err == nil && !pending.Wait() {
			return fmt.Errorf("%s was not confirmed", id)
		}
		return err
	}
}

// image returns the name of a local image of a series, which it builds if need be.
func (l lab) image(series config.Version) string {
	l.Helper()
	docker, err := engine.Connect(l.Context())
	l.check(err)
	defer docker.Close()
	name, err := image.Resolve(l.Context(), docker.Engines[0], image.Request{Version: series}, func(string) {})
	l.check(err)
	return name
}

// awaitNothingLeft gives a guard the time that it is promised.
func (l lab) awaitNothingLeft() {
	l.Helper()
	l.check(await.Until(l.Context(), "the guard to remove everything", 30*time.Second, func(context.Context) error {
		if left := l.left(); left != "" {
			return errors.New(left)
		}
		return nil
	}))
}

func (l lab) left() string {
	return l.docker("ps", "-aq", l.filter()) + l.docker("network", "ls", "-q", l.filter()) + l.docker("volume", "ls", "-q", l.filter())
}
