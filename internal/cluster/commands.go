package cluster

import (
	"context"
	"fmt"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// command runs one of RabbitMQ's command-line tools, as an operator would. Its error has what that printed.
func (n *Node) command(ctx context.Context, words ...string) error {
	const done = "quorumgate-succeeded"
	ctx, cancel := context.WithTimeout(ctx, raftPatience)
	defer cancel()
	stream, err := n.docker.Exec(ctx, n.id, "sh", "-c", shellescape.QuoteCommand(words)+" && echo "+done)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	output, err := io.ReadAll(stream)
	if text := strings.TrimSpace(string(output)); err == nil && !strings.HasSuffix(text, done) {
		return fmt.Errorf("%s %s on %s: %s", words[0], words[1], n.Name, text[strings.LastIndexByte(text, '\n')+1:])
	}
	return err
}

// AddMember gives a quorum queue a member on another node.
func (n *Node) AddMember(ctx context.Context, queue string, on quorum.Node) error {
	err := n.command(ctx, "rabbitmq-queues", "add_member", queue, "rabbit@"+string(on))
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "classic") {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

// EnableFeatureFlags enables every stable one in the whole cluster.
func (n *Node) EnableFeatureFlags(ctx context.Context) error {
	return n.command(ctx, "rabbitmqctl", "enable_feature_flag", "all")
}

// AwaitSafeToStop returns once the broker itself says that every queue has a majority without this node.
func (n *Node) AwaitSafeToStop(ctx context.Context) error {
	return n.command(ctx, "rabbitmq-upgrade", "await_online_quorum_plus_one")
}
