// Package results keeps the results folder: a run's histories go in, and its
// verdict is whatever the judge makes of them there.
package results

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/lock"
	"github.com/quorumgate/quorumgate/internal/report"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const (
	historyFile = "history.jsonl"
	verdictFile = "verdict.json"
	// runFile makes a run the latest even if it never got as far as a history.
	runFile = "latest-run.json"
)

// Folder is the path of a results folder.
type Folder string

// runRecord is the content of runFile.
type runRecord struct {
	Format int         `json:"format"`
	Run    history.Run `json:"run"`
	// Reason is why scenarios that have no history did not run.
	Reason string `json:"reason"`
}

// Dir is the folder of a scenario's history and logs.
func (f Folder) Dir(scenario string) string { return filepath.Join(string(f), scenario) }

// History is the path of a scenario's history.
func (f Folder) History(scenario string) string { return filepath.Join(f.Dir(scenario), historyFile) }

// Occupy keeps OccupyAlone out until the result is closed.
func (f Folder) Occupy(ctx context.Context) (io.Closer, error) { return lock.Share(ctx, f.lockKey()) }

// OccupyAlone is an error if a run that is still going has the folder.
func (f Folder) OccupyAlone() (io.Closer, error) {
	alone, err := lock.Try(f.lockKey())
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("no verdict is saved, since a run is using %s: wait for it to end, or set another QG_OUT", f)
	}
	return alone, err
}

// SaveUnlessOccupied writes verdict.json, unless that is the place of a run that is still going.
func (f Folder) SaveUnlessOccupied(v verdict.Run) error {
	alone, err := f.OccupyAlone()
	if err != nil {
		return err
	}
	defer alone.Close()
	return f.save(v)
}

func (f Folder) lockKey() string {
	path, _ := filepath.Abs(string(f)) // without a working folder, nothing can be written either
	return "results " + path
}

// Begin replaces the last verdict with an inconclusive one, which stands if this process is killed.
func (f Folder) Begin(run history.Run) error {
	record := runRecord{history.Format, run, "the run has not finished: it is still going, or was killed"}
	if err := f.save(record.verdict(record.complete(nil))); err != nil {
		return err
	}
	return f.writeJSON(runFile, record)
}

// Conclude judges the run's histories, and saves the verdict. cause is the error that ended the run, if any.
func (f Folder) Conclude(run history.Run, cause error) (verdict.Run, error) {
	record := runRecord{history.Format, run, ""}
	if cause != nil {
		record.Reason = cause.Error()
	}
	if err := f.writeJSON(runFile, record); err != nil {
		return verdict.Run{}, err
	}
	var paths []string
	for _, scenario := range run.Scenarios {
		// What cannot be read is not this run's, and counts as missing.
		if header, err := readHeader(f.History(scenario)); err == nil && header.Run.ID == run.ID {
			paths = append(paths, f.History(scenario))
		}
	}
	scenarios, err := record.judge(paths)
	if err != nil {
		return verdict.Run{}, err
	}
	v := record.verdict(scenarios)
	return v, f.save(v)
}

// NotRun is the verdict on a run that cause stopped before it had any history.
func NotRun(run history.Run, cause error) verdict.Run {
	record := runRecord{Run: run, Reason: cause.Error()}
	return record.verdict(record.complete(nil))
}

// SaveFeatures writes features.json.
func (f Folder) SaveFeatures(table any) error { return f.writeJSON("features.json", table) }

// save writes verdict.json and the reports. A pass comes after its reports, and anything else before, so that no old pass outlives a failed write.
func (f Folder) save(v verdict.Run) error {
	if v.Outcome == verdict.Pass {
		if err := f.saveReports(v); err != nil {
			return err
		}
		return f.writeJSON(verdictFile, v)
	}
	return cmp.Or(f.writeJSON(verdictFile, v), f.saveReports(v))
}

func (f Folder) saveReports(v verdict.Run) error {
	return cmp.Or(
		f.write("junit.xml", func() ([]byte, error) { return report.JUnit(v) }),
		f.write("summary.md", func() ([]byte, error) { return report.Markdown(v), nil }),
		f.write("report.html", func() ([]byte, error) { return report.HTML(v) }))
}

func (f Folder) writeJSON(name string, content any) error {
	return f.write(name, func() ([]byte, error) {
		text, err := json.MarshalIndent(content, "", "  ")
		return append(text, '\n'), err
	})
}

func (f Folder) write(name string, render func() ([]byte, error)) error {
	text, err := render()
	if err == nil {
		err = os.MkdirAll(string(f), 0o755)
	}
	if err == nil {
		err = atomicwriter.WriteFile(filepath.Join(string(f), name), text, 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s to the results folder: %w; check QG_OUT", name, err)
	}
	return nil
}
