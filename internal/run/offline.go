package run

import (
	"context"
	"fmt"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/results"
)

// Judge gives the verdict on a folder of saved histories, with no Docker.
func Judge(dir string) error {
	turn.Lock()
	defer turn.Unlock()
	// The settings only say where verdict.json goes, which Load finds even if others are invalid.
	r, invalid := begin(Target{Name: "judge", Scenarios: []string{"judge"}})
	if invalid != nil {
		r.Terminal.Warn("judge goes on without this setting: " + invalid.Error())
	}
	v, cause := results.Folder(dir).Judge()
	if cause != nil {
		v = results.NotRun(r.Run, cause)
	}
	v.Judged = dir
	saved := r.Results.SaveUnlessOccupied(v)
	r.announce(v, cause)
	return finalError(v, cause, saved)
}

// Offline is Do for work that needs no Docker, and ends in a moment.
func Offline(ctx context.Context, target Target, work func(context.Context, *Run) error) error {
	turn.Lock()
	defer turn.Unlock()
	r, invalid := begin(target)
	alone, err := r.Results.OccupyAlone()
	if err != nil {
		return err
	}
	defer alone.Close()
	if invalid != nil {
		return r.conclude(ctx, exit.With(exit.Invalid, invalid))
	}
	return r.conclude(ctx, r.attempt(ctx, work))
}

// PrintResultsFolder prints where a target would put its verdict, as it does even with invalid settings.
func PrintResultsFolder() error {
	settings, _ := config.Load()
	_, err := fmt.Println(settings.Out)
	return err
}
