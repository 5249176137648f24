package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

const noDocker = "DOCKER_HOST=unix:///no/such/docker.sock"

func TestARunThatCannotStartSaysWhyAndReplacesAnEarlierPass(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		env, file string
		status    int
		says      []string
	}{
		"no Docker":      {env: noDocker, status: 1, says: []string{"cannot reach Docker", "start Docker"}},
		"no such image":  {env: "QG_IMAGE=127.0.0.1:1/none", status: 1, says: []string{"cannot be pulled", "check QG_IMAGE"}},
		"a bad conf":     {env: "QG_CONF=bad.conf", status: 1, says: []string{"died while booting", "no_such_key", "check QG_CONF"}},
		"four nodes":     {env: "QG_NODES=4", status: 2, says: []string{"want 3, 5 or 7"}},
		"a bad duration": {env: "QG_TIMEOUT=soon", status: 2, says: []string{"such as 90s"}},
		"a misspelt key": {env: "QG_KEPE=true", file: "ndoes: 5", status: 2, says: []string{`did you mean "nodes"`, "did you mean QG_KEEP"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.write("quorumgate.yaml", test.file)
			l.write("bad.conf", "no_such_key = 1\n")
			l.check(os.MkdirAll(l.out(), 0o700))
			l.check(os.WriteFile(l.out("verdict.json"), []byte(`{"verdict": "pass"}`), 0o600))
			l.with(test.env).run("verify").want(test.status, test.says...)
			l.wantVerdict(verdict.Inconclusive)
			l.wantNothingLeft()
		})
	}
}

func TestTheUsersConfIsApplied(t *testing.T) {
	t.Parallel()
	l := newLab(t, "QG_CONF=rabbitmq.conf", "QG_TIMING=fast")
	l.write("rabbitmq.conf", "\ufeff# saved on Windows\r\nnet_ticktime = 8\r\ndefault_user = guest\r\nlisteners.tcp.default = 5673")
	l.run("cluster").want(0)
	if got := l.rabbitmqctl("mq2", "eval", "{net_kernel:get_net_ticktime(), application:get_env(aten, poll_interval)}."); got != "{8,{ok,500}}" {
		t.Errorf("want the user's tick time, and the rest of the fast timing; got %s", got)
	}
	wantPrivate(l)
}

func TestDockerIsFoundAsTheDockerCommandFindsIt(t *testing.T) {
	l := newLab(t)
	working := "DOCKER_HOST=" + l.docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")
	l = l.with("DOCKER_CONFIG="+t.TempDir(), "DOCKER_HOST=", "DOCKER_CONTEXT=")
	l.docker("context", "create", "elsewhere", "--docker=host="+strings.TrimPrefix(noDocker, "DOCKER_HOST="))
	l.docker("context", "use", "elsewhere")
	l.run("status").want(1, "/no/such/docker.sock")
	l.with(working).run("status").want(0, "No cluster")
}
