package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	maxCommands = 16
	// maxCommandBytes keeps all of an application's on the first line of a history.
	maxCommandBytes = 4 << 10
	maxQueueName    = 255
)

// Restart says which exits of a command start it again.
type Restart string

// The restart policies.
const (
	Never     Restart = "never"
	OnFailure Restart = "on-failure"
	Always    Restart = "always"
)

// App is a user's application: shell commands, and what they need.
type App struct {
	// Name is empty for one that is given on the command line.
	Name     string
	Commands []string
	// URLVariable gets the balancer's address, and URLsVariable those of the nodes.
	URLVariable, URLsVariable string
	Feeds                     []Feed
	Restart                   Restart
	// Effects is a command that lists the application's effects, one id per line.
	Effects string
	Recover time.Duration
}

// Feed is a queue that the run sends messages to.
type Feed struct {
	Queue, VHost string
	// Body is a message's, with its id in place of each {id}.
	Body, ContentType string
}

// AppOf is an application of one command, with every default.
func AppOf(command string) (App, error) {
	a := newApp()
	return a, a.addCommand(command)
}

func newApp() App {
	return App{URLVariable: "AMQP_URL", URLsVariable: "AMQP_URLS", Restart: Never, Recover: 30 * time.Second}
}

func (a *App) addCommand(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New(`a command is empty: want one such as "python3 worker.py"`)
	case len(text) > maxCommandBytes:
		return fmt.Errorf("a command is longer than the limit of %d KiB: put it in a script", maxCommandBytes>>10)
	case len(a.Commands) == maxCommands:
		return fmt.Errorf("an app has more than the limit of %d commands", maxCommands)
	}
	a.Commands = append(a.Commands, strings.TrimSpace(text))
	return nil
}

func parseApps(list []*yaml.Node) (apps []App, _ error) {
	for i, node := range list {
		a, err := parseApp(node)
		if err != nil {
			return nil, fmt.Errorf("%s %w", fileName, err)
		}
		a.Name = cmp.Or(a.Name, fmt.Sprint(i+1))
		if slices.ContainsFunc(apps, func(other App) bool { return strings.EqualFold(other.Name, a.Name) }) {
			return nil, fmt.Errorf("%s line %d: two apps have the name %q", fileName, node.Line, a.Name)
		}
		apps = append(apps, a)
	}
	return apps, nil
}

func parseApp(node *yaml.Node) (App, error) {
	a := newApp()
	commands := each(single(a.addCommand))
	err := readMapping(node, "command", map[string]reader{
		"name": into(&a.Name, parseName), "command": commands, "commands": commands,
		"url_variable": into(&a.URLVariable, parseVariable), "urls_variable": into(&a.URLsVariable, parseVariable),
		"restart": into(&a.Restart, parseRestart), "effects": into(&a.Effects, asIs), "recover": into(&a.Recover, parseDuration),
		"feed": each(a.addFeed),
	})
	switch {
	case err != nil:
	case a.Commands == nil:
		err = fmt.Errorf("line %d: an app needs a command", node.Line)
	case a.URLVariable == a.URLsVariable:
		err = fmt.Errorf("line %d: url_variable and urls_variable are both %s", node.Line, a.URLVariable)
	}
	return a, err
}

func (a *App) addFeed(node *yaml.Node) error {
	f := Feed{VHost: "/", Body: "{id}"}
	err := readMapping(node, "queue", map[string]reader{
		"queue": into(&f.Queue, parseShort), "vhost": into(&f.VHost, parseShort), "body": into(&f.Body, asIs), "content_type": into(&f.ContentType, parseShort),
	})
	if a.Feeds = append(a.Feeds, f); err == nil && f.Queue == "" {
		return fmt.Errorf("line %d: a feed needs a queue", node.Line)
	}
	return err
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func parseVariable(text string) (string, error) {
	if !variablePattern.MatchString(text) {
		return "", errors.New("want the name of a variable, such as BROKER_URL")
	}
	return text, nil
}

func parseShort(text string) (string, error) {
	if len(text) > maxQueueName {
		return "", fmt.Errorf("want at most %d bytes", maxQueueName)
	}
	return text, nil
}

func parseRestart(text string) (Restart, error) {
	if restarts, err := parseBool(text); err == nil {
		return map[bool]Restart{true: Always, false: Never}[restarts], nil
	}
	return oneOf(Never, OnFailure, Always)(text)
}
