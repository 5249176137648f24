package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// keeperScript ends its whole group once its input does, as that will even if this process is killed outright.
const keeperScript = `trap '' HUP INT TERM; echo; read -r _; kill -s KILL 0`

// group is a process group for the user's commands. Its keeper leads it, so no stranger can come to have its id.
type group struct {
	keeper   *exec.Cmd
	lifeline io.Closer
}

func newGroup() (*group, error) {
	keeper := exec.Command("sh", "-c", keeperScript)
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, inErr := keeper.StdinPipe()
	ready, outErr := keeper.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = keeper.Start()
	}
	if err == nil {
		_, err = ready.Read(make([]byte, 1))
	}
	if err != nil {
		return nil, fmt.Errorf("starting a shell: %w", err)
	}
	return &group{keeper, lifeline}, nil
}

// command is a line for the shell, to run in the group.
func (g *group) command(line string, env []string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true, Pgid: g.keeper.Process.Pid}
	return cmd
}

// signal reaches every process. It can only fail if there is none left.
func (g *group) signal(signal syscall.Signal) { _ = syscall.Kill(-g.keeper.Process.Pid, signal) }

func (g *group) close() {
	g.signal(syscall.SIGKILL)
	_, _ = g.lifeline.Close(), g.keeper.Wait() // it was killed, as both will say
}

// statusOf is an exit status as a shell gives it.
func statusOf(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
