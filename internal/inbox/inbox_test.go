package inbox_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/quorumgate/quorumgate/internal/inbox"
)

func TestWhatEachGuardMakesOfADeathAndOfADuplicate(t *testing.T) {
	died := errors.New("died")
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	for guard, want := range map[inbox.Guard]int{inbox.Unguarded: 3, inbox.CheckActMark: 2, inbox.Transactional: 1} {
		db, err := inbox.Create(t.Context(), path, guard)
		if err != nil {
			t.Fatal(err)
		}
		for _, outcome := range []error{died, nil, nil} {
			if err := db.Apply("id", func() error { return outcome }); !errors.Is(err, outcome) {
				t.Errorf("guard %d: got %v, want %v", guard, err, outcome)
			}
		}
		if ids, err := db.Effects(t.Context()); len(ids) != want || errors.Join(err, db.Close()) != nil {
			t.Errorf("guard %d: got %v, %v; want %d effects", guard, ids, err, want)
		}
	}
}
