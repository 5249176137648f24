package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/engine"
	"github.com/quorumgate/quorumgate/internal/quorum"
)

// SaveLogs writes mq1.log and so on into dir. It finds the nodes by label, so it works on a half-built cluster.
func SaveLogs(ctx context.Context, fleet *engine.Fleet, name, dir string) (saved int, _ error) {
	if err := fleet.CallRoll(ctx); err != nil {
		return 0, err
	}
	containers, err := fleet.Containers(ctx, name)
	if err != nil || len(containers) == 0 {
		return 0, err
	}
	var problems []error
	for _, container := range containers {
		if err := saveLog(ctx, container.Engine, container.ID, dir, quorum.Node(container.Labels[nodeLabel])); err != nil {
			problems = append(problems, fmt.Errorf("saving the log of %s: %w", container.Name, err))
		}
	}
	return len(containers) - len(problems), errors.Join(problems...)
}

func saveLog(ctx context.Context, docker *engine.Engine, id engine.ContainerID, dir string, node quorum.Node) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, filepath.Base(string(node)+".log")))
	if err != nil {
		return err
	}
	return errors.Join(docker.CopyLog(ctx, id, file), file.Close())
}

// lastWords picks from a dead node's log the lines most likely to say why it died.
func (n *Node) lastWords(ctx context.Context) string {
	const most = 8
	var log strings.Builder
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerPatience)
	defer cancel()
	if err := n.docker.CopyLog(ctx, n.id, &log); err != nil {
		return fmt.Sprintf("  (it cannot be read: %v)", err)
	}
	var lines, errorLines []string
	for line := range strings.Lines(log.String()) {
		_, message, isError := strings.Cut(line, " [error] ")
		if _, message, _ = strings.Cut(message, "> "); isError && strings.Trim(message, "= \r\n") != "" {
			errorLines = append(errorLines, message)
		}
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	// The first errors name the cause; those after them only its consequences.
	chosen := errorLines[:min(most, len(errorLines))]
	if len(chosen) == 0 {
		chosen = lines[max(0, len(lines)-most):]
	}
	chosen = slices.Clone(chosen)
	for i, line := range chosen {
		chosen[i] = fmt.Sprintf("  %.200s", strings.TrimSpace(line))
	}
	return strings.Join(chosen, "\n")
}
