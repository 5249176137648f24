package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
)

// ImageID returns the id of a local image, or "" if there is none of that name.
func (e *Engine) ImageID(ctx context.Context, name string) (string, error) {
	details, err := e.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("looking for the image %s: %w", name, err)
	}
	return details.ID, nil
}

// Share copies an image from the first engine to those that have none of that name.
func (f *Fleet) Share(ctx context.Context, name string, progress func(string)) error {
	return f.each(ctx, func(e *Engine) error {
		if id, err := e.ImageID(ctx, name); id != "" || err != nil {
			return err
		}
		progress("copying " + name + " to " + e.Host)
		saved, err := f.Engines[0].api.ImageSave(ctx, []string{name})
		if err != nil {
			return err
		}
		defer saved.Close()
		loaded, err := e.api.ImageLoad(ctx, saved)
		if err != nil {
			return err
		}
		return follow(loaded.Body, func(string) {})
	})
}

// Pull fetches an image from its registry, with no credentials.
func (e *Engine) Pull(ctx context.Context, name string, progress func(string)) error {
	stream, err := e.api.ImagePull(ctx, name, image.PullOptions{})
	if err != nil {
		return err
	}
	return follow(stream, progress)
}

// Import makes an image of a root filesystem's tar, with Dockerfile instructions applied.
func (e *Engine) Import(ctx context.Context, name string, tar io.Reader, instructions ...string) error {
	stream, err := e.api.ImageImport(ctx, image.ImportSource{Source: tar, SourceName: "-"}, name, image.ImportOptions{Changes: instructions})
	if err != nil {
		return err
	}
	return follow(stream, func(string) {})
}

// follow reads a progress stream to its end, because that is where errors are reported.
func follow(stream io.ReadCloser, progress func(string)) error {
	defer stream.Close()
	for messages := json.NewDecoder(stream); ; {
		var message struct {
			ID          string `json:"id"`
			Status      string `json:"status"`
			ErrorDetail *struct {
				Message string `json:"message"`
			} `json:"errorDetail"`
		}
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.ErrorDetail != nil:
			return errors.New(message.ErrorDetail.Message)
		case message.Status == "Pull complete":
			progress("pulled layer " + message.ID)
		}
	}
}
