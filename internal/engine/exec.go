package engine

import (
	"context"
	"io"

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
	created, err := e.api.ContainerExecCreate(ctx, string(id), container.ExecOptions{
		Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	stream, err := e.api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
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
