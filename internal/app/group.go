package app

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
)

// keeperScript ends its whole group once its input does, as that will even if this process is killed outright.
const keeperScript = `trap '' HUP INT TERM; echo; read -r _; kill -s KILL 0`

// group is a process group for the user's commands. Its keeper leads it, so no stranger can come to have its id.
type group struct {
	keeper   *exec.Cmd
	lifeline io.Closer
	// mark is in the environment of every process, by which those are known that leave the group, as `timeout` does.
	mark string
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
	return &group{keeper, lifeline, "QUORUMGATE_GROUP=" + rand.Text()}, nil
}

// command is a line for the shell, to run in the group.
func (g *group) command(line string, env []string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Env, cmd.SysProcAttr = slices.Concat(os.Environ(), env, []string{g.mark}), &syscall.SysProcAttr{Setpgid: true, Pgid: g.keeper.Process.Pid}
	return cmd
}

// members lists the living processes but the keeper, where there is a /proc.
func (g *group) members() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); err == nil && bytes.Contains(environment, []byte(g.mark)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// signal reaches every process once. It can only fail for one that has ended.
func (g *group) signal(signal syscall.Signal) {
	for _, pid := range g.members() {
		if group, err := syscall.Getpgid(pid); err == nil && group != g.keeper.Process.Pid {
			_ = syscall.Kill(pid, signal)
		}
	}
	_ = syscall.Kill(-g.keeper.Process.Pid, signal)
}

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
