package engine

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// process is a command in a container: writes go to its input, and reads come from its output.
type process struct {
	*io.PipeReader
	stream types.HijackedResponse
}

func (p process) Write(input []byte) (int, error) { return p.stream.Conn.Write(input) }

func (p process) Close() error {
	p.stream.Close()
	return p.PipeReader.Close()
}

// Exec starts a command in a running container. ctx bounds only the start.
// Closing the result ends the command's input.
func (e *Engine) Exec(ctx context.Context, id ContainerID, command ...string) (io.ReadWriteCloser, error) {
	if e.away.Load() {
		return nil, errors.New("its host is cut off")
	}
	created, err := e.api.ContainerExecCreate(ctx, string(id), container.ExecOptions{
		Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	stream, err := e.attach(ctx, created.ID)
	if err != nil {
		return nil, err
	}
	output, sink := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(sink, sink, stream.Reader)
		sink.CloseWithError(err)
	}()
	return process{output, stream}, nil
}

// attach heeds ctx, which the client does only until it has dialled.
func (e *Engine) attach(ctx context.Context, exec string) (types.HijackedResponse, error) {
	var stream types.HijackedResponse
	var err error
	attached := make(chan struct{})
	go func() {
		stream, err = e.api.ContainerExecAttach(ctx, exec, container.ExecAttachOptions{})
		select {
		case attached <- struct{}{}:
		case <-ctx.Done():
			if err == nil {
				stream.Close()
			}
		}
	}()
	select {
	case <-attached:
		return stream, err
	case <-ctx.Done():
		return types.HijackedResponse{}, context.Cause(ctx)
	}
}

// tunnelScript joins its input and output to a port of the container's own, and ends when either side does.
const tunnelScript = `exec 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$0" 4<&0 || exit; { cat <&4 >&3; kill $$; } >/dev/null & exec cat <&3`

// Tunnel connects to a port inside a running container through the engine's API, for where its published ports are out of reach.
func (e *Engine) Tunnel(ctx context.Context, id ContainerID, port uint16) (net.Conn, error) {
	stream, err := e.Exec(ctx, id, "bash", "-c", tunnelScript, strconv.Itoa(int(port)))
	if err != nil {
		return nil, err
	}
	// A pipe adds the deadlines that clients expect of a connection.
	near, far := net.Pipe()
	pump := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // the client sees either end as the end of its connection
		_, _ = stream.Close(), far.Close()
	}
	go pump(far, stream)
	go pump(stream, far)
	return near, nil
}

// Output runs a shell command in a container of its own, with no network, and returns what it printed.
func (e *Engine) Output(ctx context.Context, cluster, image, command string) (_ string, err error) {
	var id ContainerID
	err = change(ctx, func(ctx context.Context) error {
		config := &container.Config{Image: image, Entrypoint: []string{"sh", "-c", command}, Labels: Labels{ClusterLabel: cluster}}
		created, err := e.api.ContainerCreate(ctx, config, &container.HostConfig{NetworkMode: "none", LogConfig: container.LogConfig{Type: "json-file"}}, nil, nil, "")
		id = ContainerID(created.ID)
		return err
	})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, e.RemoveContainer(ctx, id)) }()
	if err := e.Start(ctx, id); err != nil {
		return "", err
	}
	if _, err := e.AwaitExit(ctx, id); err != nil {
		return "", err
	}
	var output strings.Builder
	err = e.CopyLog(ctx, id, &output)
	return output.String(), err
}
