//go:build matrix

package e2e_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quorumgate/quorumgate/internal/release"
)

// job is a CI job: a container with the stand-alone binary in it, and no Go. It returns the container, not yet started.
func (l lab) job(binary string, options ...string) string {
	id := l.docker(slices.Concat([]string{"create", "--rm", "--user=0", "--workdir=/tmp", "--env=QG_NAME=" + l.name, "--entrypoint=/quorumgate"},
		options, []string{l.image("4.3"), "verify"})...)
	l.docker("cp", binary, id+":/quorumgate")
	return id
}

func (l lab) standalone() string {
	l.check(release.Build(checkout, l.dir, release.System{OS: "linux", Arch: runtime.GOARCH}))
	l.start("sha256sum", "--check", "SHA256SUMS").want(0)
	return filepath.Join(l.dir, "quorumgate-linux-"+runtime.GOARCH)
}

// service offers the engine's socket on a TCP port. To a job, that is what a daemon
// as a service is: an API on another host, whose published ports it cannot reach.
const service = `
	{ok, Listener} = gen_tcp:listen(2375, [binary, {active, false}]),
	io:format("listening~n"),
	Pump = fun Pump(From, To) ->
		case gen_tcp:recv(From, 0) of {ok, Bytes} -> gen_tcp:send(To, Bytes), Pump(From, To); _ -> gen_tcp:close(To) end
	end,
	(fun Accept() ->
		{ok, Job} = gen_tcp:accept(Listener),
		{ok, Engine} = gen_tcp:connect({local, "/var/run/docker.sock"}, 0, [local, binary, {active, false}]),
		[spawn(fun() -> Pump(From, To) end) || {From, To} <- [{Job, Engine}, {Engine, Job}]],
		Accept()
	end)().`

func TestAStandaloneBinaryRunsInAJobsContainer(t *testing.T) {
	t.Parallel()
	l, runner := newLab(t), newLab(t)
	binary := l.standalone()
	commit := strings.TrimSpace(l.start("git", "-C", checkout, "describe", "--tags", "--always").want(0))
	l.start(binary, "version").want(0, "quorumgate "+commit)
	socket := strings.TrimPrefix(l.docker("context", "inspect", "--format={{.Endpoints.docker.Host}}"), "unix://")
	label, mount := "--label=quorumgate.cluster="+runner.name, "--volume="+socket+":/var/run/docker.sock"
	l.step("with a mounted socket", func(l lab) {
		l.start("docker", "start", "--attach", l.job(binary, label, mount, "--network=none")).want(0, "PASS")
		l.wantNothingLeft()
	})

	network := "--network=" + l.docker("network", "create", "--internal", label, runner.name)
	daemon := l.docker("create", "--user=0", label, mount, network, "--network-alias=docker", "--entrypoint=erl", l.image("4.3"), "-noshell", "-eval", service)
	l.start("docker", "start", "--attach", daemon).until("listening")
	t.Cleanup(func() { l.docker("rm", "--force", "--volumes", daemon) })
	remote := []string{label, network, "--env=DOCKER_HOST=tcp://docker:2375"}
	l.step("with a daemon as a service", func(l lab) {
		l.start("docker", "start", "--attach", l.job(binary, remote...)).want(0, "PASS")
		l.wantNothingLeft()
	})
	l.step("and leaves nothing when the whole job dies", func(l lab) {
		job := l.job(binary, remote...)
		l.start("docker", "start", "--attach", job).whileBooting()
		l.docker("pause", job) // so that it outlasts the wait below
		l.run("verify").want(1, "another run on this engine")
		l.docker("kill", job)
		l.awaitNothingLeft()
	})
}
