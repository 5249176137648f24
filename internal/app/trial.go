package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/quorumgate/quorumgate/internal/cluster"
	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/results"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/scenario"
	"github.com/quorumgate/quorumgate/internal/tap"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// dirVariable names a folder that is new for each run, for the application's own files.
const dirVariable = "QUORUMGATE_APP_DIR"

// trial is one application on one cluster.
type trial struct {
	*run.Run
	app     config.App
	cluster *cluster.Cluster
	log     *history.Writer

	director   *director
	tap        *tap.Tap
	commands   []command
	supervisor *supervisor
	feeds      *feeds
	// scratch is the folder in dirVariable.
	scratch string
}

func (t *trial) perform(ctx context.Context, loaded *topology.Model, target topology.Target) (err error) {
	if t.scratch, err = os.MkdirTemp("", "quorumgate-app-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.scratch)
	for _, part := range (&topology.Model{Queues: loaded.Queues, Bindings: loaded.Bindings}).Parts()[1:] {
		if err := t.log.Record(history.Event{Kind: history.Declared, Model: part}); err != nil {
			return err
		}
	}
	t.director = newDirector(t.log, t.app.Recover)
	t.tap = tap.New(ctx, cluster.Endpoints(t.cluster.Nodes), topology.NewLive(loaded, target), t.director, t.director)
	earlier, _ := t.listEffects(ctx) // with none yet, it may well fail
	if err := errors.Join(t.live(ctx), t.tap.Close()); err != nil {
		return err
	}
	if err := t.Terminal.Step("read every queue to its end", func() (string, error) { return t.drain(ctx) }); err != nil {
		return err
	}
	return t.tallyEffects(ctx, earlier)
}

// live returns once the application has met its faults, and has ended.
func (t *trial) live(ctx context.Context) (err error) {
	for i, line := range t.app.Commands {
		c, err := t.prepare(history.Command(i+1), line)
		if err != nil {
			return err
		}
		defer c.output.file.Close()
		t.commands = append(t.commands, c)
	}
	if t.supervisor, err = supervise(ctx, t.commands, t.app.Restart, t.director); err != nil {
		return err
	}
	t.feeds = t.startFeeds(ctx)
	err = t.sabotage(ctx)
	return cmp.Or(err, t.Terminal.Step("stop the application", func() (string, error) {
		return "", errors.Join(t.director.Record(history.Event{Kind: history.Stopping}), t.supervisor.stop(ctx), t.feeds.stop(ctx), t.awaitIdle(ctx))
	}))
}

func (t *trial) prepare(number history.Command, line string) (command, error) {
	doors, err := t.tap.Open(number)
	if err != nil {
		return command{}, err
	}
	file, err := os.Create(filepath.Join(t.Results.Dir(JobOf(t.app)), fmt.Sprintf("command-%d.log", number)))
	login := t.cluster.Login
	urlOf := func(address string) string {
		return fmt.Sprintf("amqp://%s@%s/%%2F", url.UserPassword(login.User, login.Password), address)
	}
	var each []string
	for _, address := range doors.Nodes {
		each = append(each, urlOf(address))
	}
	env := []string{t.app.URLVariable + "=" + urlOf(doors.Balancer), t.app.URLsVariable + "=" + strings.Join(each, ","), dirVariable + "=" + t.scratch}
	return command{number, line, env, &output{file: file, password: []byte(login.Password)}}, err
}

func (t *trial) stage(queue cluster.Queue) scenario.Stage {
	queue.Cluster = t.cluster
	return scenario.NewStage(t.Run, JobOf(t.app), queue, t.log.In(queue.VHost))
}

// showOutput prints the end of what the commands printed, unless the history is a pass.
func (t *trial) showOutput() {
	if v, err := results.JudgeHistory(t.Results.History(JobOf(t.app))); err == nil && v.Outcome == verdict.Pass {
		return
	}
	for _, c := range t.commands {
		t.Terminal.Say(fmt.Sprintf("%q %s", c.line, c.output.ending()))
	}
}
