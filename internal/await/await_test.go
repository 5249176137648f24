package await_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/quorumgate/quorumgate/internal/await"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAWaitThatRunsOutSaysWhatItLastSaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := await.Until(t.Context(), "a leader", time.Minute, func(context.Context) error { return errors.New("mq1 is a candidate") })
		if want := "1m0s passed while waiting for a leader; last seen: mq1 is a candidate"; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	})
}

func TestAHopelessWaitEndsAtOnce(t *testing.T) {
	gone, looks := errors.New("gone"), 0
	err := await.Until(t.Context(), "a leader", time.Second, func(context.Context) error {
		looks++
		return await.Hopeless(gone)
	})
	if !errors.Is(err, gone) || looks != 1 {
		t.Errorf("got %v after %d looks", err, looks)
	}
}

func TestAPanicInAGoroutineBecomesAnErrorAndCancelsTheOthers(t *testing.T) {
	err := await.Both(t.Context(),
		func(context.Context) error { panic("boom") },
		func(ctx context.Context) error { <-ctx.Done(); return nil })
	stopped := await.Go(t.Context(), func(context.Context) error { panic("boom") }).Stop()
	for _, err := range []error{err, stopped} {
		if err == nil || !strings.Contains(err.Error(), "panic: boom") {
			t.Errorf("got %v", err)
		}
	}
}
