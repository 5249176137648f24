package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/quorumgate/quorumgate/internal/exit"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/judge"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// find is what runs have left in one results folder.
type find struct {
	// named is the run file, if there is one. records are the runs that the histories belong to.
	named   *runRecord
	records []runRecord
	// histories holds their paths, by run.
	histories map[string][]string
}

// Judge gives one verdict on the latest run of each results folder in or below this one, and changes nothing.
// A gate's shards must all be there. A scenario's own folder is judged alone.
func (f Folder) Judge() (verdict.Run, error) {
	finds, err := f.survey()
	if err != nil {
		return verdict.Run{}, err
	}
	var records []runRecord
	var scenarios []verdict.Scenario
	byGate := map[string][]verdict.Scenario{}
	for _, folder := range slices.Sorted(maps.Keys(finds)) {
		latest := finds[folder].latest()
		paths := finds[folder].histories[latest.Run.ID]
		if slices.Equal(paths, []string{filepath.Join(string(f), historyFile)}) {
			latest.Run.Scenarios, latest.Run.Plan = nil, nil
		}
		judged, err := latest.judge(paths)
		if err != nil {
			return verdict.Run{}, err
		}
		records, byGate[latest.Run.Gate] = append(records, latest), append(byGate[latest.Run.Gate], judged...)
	}
	if records == nil {
		return verdict.Run{}, fmt.Errorf("there is no %s in %s or below it, and so nothing to judge", historyFile, f)
	}
	// Only a shard of the same gate can stand for one of its jobs.
	for _, r := range records {
		if judged, left := byGate[r.Run.Gate]; left {
			scenarios = append(scenarios, complete(judged, r.Run.Plan, "the shard that has it is missing, or ran with other settings or another commit")...)
			delete(byGate, r.Run.Gate)
		}
	}
	records[0].Run.Shard = ""
	return records[0].verdict(scenarios), nil
}

// latest goes by the run file, and by the clock only without one.
func (f *find) latest() runRecord {
	if f.named != nil {
		return *f.named
	}
	return slices.MaxFunc(f.records, func(a, b runRecord) int { return a.Run.Started.Compare(b.Run.Started) })
}

// survey returns the finds by folder. Histories with no run file above them count as this folder's.
func (f Folder) survey() (map[string]*find, error) {
	if info, err := os.Stat(string(f)); err != nil || !info.IsDir() {
		return nil, exit.With(exit.Invalid, fmt.Errorf("%s is no folder: name a results folder, such as .quorumgate/NAME/out", f))
	}
	var histories []string
	finds := map[string]*find{}
	err := fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == historyFile:
			histories = append(histories, name)
		case entry.Name() == runFile:
			record, err := readRecord(filepath.Join(string(f), name))
			finds[path.Dir(name)] = &find{named: &record, histories: map[string][]string{}}
			return unreadable(filepath.Join(string(f), name), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, name := range histories {
		folder, file := name, filepath.Join(string(f), name)
		for finds[folder] == nil && folder != "." {
			folder = path.Dir(folder)
		}
		header, err := readHeader(file)
		if errors.Is(err, history.ErrEmpty) && finds[folder] != nil && finds[folder].named != nil {
			continue // it counts as missing, and hides no other's failure
		}
		if err != nil {
			return nil, unreadable(file, err)
		}
		found := cmp.Or(finds[folder], &find{histories: map[string][]string{}})
		finds[folder], found.records = found, append(found.records, runRecord{Run: header.Run})
		found.histories[header.Run.ID] = append(found.histories[header.Run.ID], file)
	}
	return finds, nil
}

// judge gives a verdict on each scenario of the run, with a history or not.
func (r runRecord) judge(paths []string) (judged []verdict.Scenario, _ error) {
	for _, path := range paths {
		scenario, err := JudgeHistory(path)
		if err == nil {
			err = unreadable(path, tellStories(&scenario, path))
		}
		if err != nil {
			return nil, err
		}
		judged = append(judged, scenario)
	}
	return r.complete(judged), nil
}

// JudgeHistory gives the verdict on one history.
func JudgeHistory(path string) (verdict.Scenario, error) {
	scenario, err := history.Read(path, func(h *history.Reader) (verdict.Scenario, error) { return judge.History(h.Header, h.Events()) })
	return scenario, unreadable(path, err)
}

func (r runRecord) complete(scenarios []verdict.Scenario) []verdict.Scenario {
	return complete(scenarios, r.Run.Scenarios, cmp.Or(r.Reason, "its history is missing or empty"))
}

// complete adds the jobs that have no scenario, and puts all in their order.
func complete(scenarios []verdict.Scenario, jobs []string, whyMissing string) []verdict.Scenario {
	for _, job := range jobs {
		if !slices.ContainsFunc(scenarios, func(s verdict.Scenario) bool { return s.Job() == job }) {
			scenarios = append(scenarios, judge.Missing(job, whyMissing))
		}
	}
	slices.SortStableFunc(scenarios, func(a, b verdict.Scenario) int {
		return cmp.Compare(slices.Index(jobs, a.Job()), slices.Index(jobs, b.Job()))
	})
	return scenarios
}

func (r runRecord) verdict(scenarios []verdict.Scenario) verdict.Run {
	v := verdict.Run{
		Format: verdict.Format, ID: r.Run.ID, Started: r.Run.Started, Seed: r.Run.Seed, Shard: r.Run.Shard,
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
