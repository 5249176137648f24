package cluster

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	answerPatience = 10 * time.Second
	endOfAnswer    = "quorumgate-done"
	// erl_call ships beside erl, but is not always on PATH.
	findErlCall = `erl=$(readlink -f "$(command -v erl)"); export erl_call="${erl%/*}/erl_call"; exec sh`
)

// console is a shell in a node's container that stays open between questions.
// A question then costs about 10 ms, against a second for rabbitmqctl.
type console struct {
	mu     sync.Mutex
	stream io.ReadWriteCloser
	lines  *bufio.Reader
}

func (c *console) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
}

func (c *console) drop() {
	if c.stream != nil {
		_ = c.stream.Close() // the shell ends with its input, or has ended already
		c.stream = nil
	}
}

// shell runs a command in the node's container, and returns what it printed.
func (n *Node) shell(ctx context.Context, command string) (string, error) {
	c := &n.console
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	if c.stream == nil {
		stream, err := n.docker.Exec(ctx, n.id, "sh", "-c", findErlCall)
		if err != nil {
			return "", fmt.Errorf("%s does not answer: %w", n.Name, err)
		}
		c.stream, c.lines = stream, bufio.NewReader(stream)
	}
	stream := c.stream
	keep := context.AfterFunc(ctx, func() { _ = stream.Close() })
	output, err := c.exchange(command)
	if !keep() || err != nil {
		c.drop()
	}
	if err != nil {
		return "", fmt.Errorf("%s does not answer: %w", n.Name, err)
	}
	return output, nil
}

func (c *console) exchange(command string) (string, error) {
	if _, err := fmt.Fprintf(c.stream, "%s 2>&1; printf '\\n%%s\\n' %s\n", command, endOfAnswer); err != nil {
		return "", err
	}
	var output strings.Builder
	for {
		line, err := c.lines.ReadString('\n')
		if err != nil {
			return "", err
		}
		if line == endOfAnswer+"\n" {
			return strings.TrimSpace(output.String()), nil
		}
		output.WriteString(line)
	}
}

// erl_call prints a string faithfully only if it is plain, hence base64.
var evaluated = regexp.MustCompile(`^\{ok, "([A-Za-z0-9+/=]+)"\}$`)

// eval evaluates an Erlang expression inside the broker, and decodes its value as JSON.
func eval[T any](ctx context.Context, n *Node, expression string) (value T, _ error) {
	program := "base64:encode_to_string(iolist_to_binary(rabbit_json:encode(begin\n" + expression + "\nend)))."
	// The node's own name will not do: after a cut from an overlay, /etc/hosts may still list its lost address first.
	output, err := n.shell(ctx, `printf '%s\n' `+shellescape.Quote(program)+` | "$erl_call" -R -sname rabbit@localhost -e`)
	if err != nil {
		return value, err
	}
	match := evaluated.FindStringSubmatch(output)
	if match == nil {
		return value, fmt.Errorf("%s does not answer: %.300s", n.Name, output)
	}
	err = json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1]))).Decode(&value)
	return value, err
}

// erlangBinary writes any text as an Erlang literal.
func erlangBinary(text string) string {
	return fmt.Sprintf("base64:decode(%q)", base64.StdEncoding.EncodeToString([]byte(text)))
}
