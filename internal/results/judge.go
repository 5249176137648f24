package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/judge"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Judge gives the verdict on the latest run in the folder, and changes nothing.
// A scenario's own folder is judged alone.
func (f Folder) Judge() (verdict.Run, error) {
	records, histories, err := f.survey()
	if err != nil {
		return verdict.Run{}, err
	}
	if len(records) == 0 {
		return verdict.Run{}, fmt.Errorf("there is no %s in %s or below it, and so nothing to judge", historyFile, f)
	}
	// Of one run's records, the run file comes first, and MaxFunc keeps the first.
	latest := slices.MaxFunc(records, func(a, b runRecord) int { return a.Run.Started.Compare(b.Run.Started) })
	paths := histories[latest.Run.ID]
	if slices.Equal(paths, []string{filepath.Join(string(f), historyFile)}) {
		latest.Run.Scenarios = nil
	}
	return latest.judge(paths)
}

// survey finds the runs that left something in the folder, and the paths of their histories by run.
func (f Folder) survey() (records []runRecord, histories map[string][]string, _ error) {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return nil, nil, exit.With(exit.Invalid, fmt.Errorf("%s is no folder: name a results folder, such as .quorumgate/NAME/out", f))
	}
	histories = map[string][]string{}
	var folders []string
	err := fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(string(f), name)
		switch entry.Name() {
		case runFile:
			record, err := readRecord(path)
			records, folders = slices.Insert(records, 0, record), append(folders, filepath.Dir(path))
			return unreadable(path, err)
		case historyFile:
			header, err := readHeader(path)
			records = append(records, runRecord{Run: header.Run})
			histories[header.Run.ID] = append(histories[header.Run.ID], path)
			return unreadable(path, err)
		}
		return nil
	})
	if err == nil && len(folders) > 1 && !slices.Contains(folders, filepath.Clean(string(f))) {
		// The latest of them could hide another's failure.
		err = exit.With(exit.Invalid, fmt.Errorf("%s holds several results folders (%s): name one", f, strings.Join(folders, ", ")))
	}
	return records, histories, err
}

func (r runRecord) judge(paths []string) (verdict.Run, error) {
	var judged []verdict.Scenario
	for _, path := range paths {
		scenario, err := JudgeHistory(path)
		if err != nil {
			return verdict.Run{}, err
		}
		judged = append(judged, scenario)
	}
	return r.verdict(judged), nil
}

// JudgeHistory gives the verdict on one history.
func JudgeHistory(path string) (verdict.Scenario, error) {
	scenario, err := history.Read(path, func(h *history.Reader) (verdict.Scenario, error) { return judge.History(h.Header, h.Events()) })
	return scenario, unreadable(path, err)
}

// verdict adds the scenarios that left no history, and puts all in the order of the run.
func (r runRecord) verdict(scenarios []verdict.Scenario) verdict.Run {
	for _, name := range r.Run.Scenarios {
		if !slices.ContainsFunc(scenarios, func(s verdict.Scenario) bool { return s.Name == name }) {
			scenarios = append(scenarios, judge.Missing(name, cmp.Or(r.Reason, "its history is missing")))
		}
	}
	slices.SortStableFunc(scenarios, func(a, b verdict.Scenario) int {
		return cmp.Compare(slices.Index(r.Run.Scenarios, a.Name), slices.Index(r.Run.Scenarios, b.Name))
	})
	v := verdict.Run{
		Format: verdict.Format, ID: r.Run.ID, Started: r.Run.Started, Seed: r.Run.Seed,
		Skipped: []string{}, Scenarios: []verdict.Scenario{},
	}
	for _, s := range scenarios {
		v.Add(s)
	}
	v.Outcome = verdict.Overall(v.Scenarios)
	return v
}

func readRecord(path string) (record runRecord, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(text, &record); err != nil {
		return record, err
	}
	if record.Format > history.Format {
		return record, fmt.Errorf("it has format %d: use a newer quorumgate", record.Format)
	}
	return record, nil
}

func readHeader(path string) (history.Header, error) {
	return history.Read(path, func(h *history.Reader) (history.Header, error) { return h.Header, nil })
}

// unreadable is invalid input, except for an empty history, which merely proves nothing.
func unreadable(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, history.ErrEmpty):
		return fmt.Errorf("%s: %w", path, err)
	}
	return exit.With(exit.Invalid, fmt.Errorf("%s: %w", path, err))
}
