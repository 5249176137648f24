package await_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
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

func TestQuestionsThatWaitTogetherShareACall(t *testing.T) {
	var combiner await.Combiner[int, int]
	var sizes []int
	double := func(ctx context.Context, questions []int) (answers []int, _ error) {
		sizes = append(sizes, len(questions))
		runtime.Gosched()
		for _, q := range questions {
			answers = append(answers, 2*q)
		}
		return answers, ctx.Err()
	}
	err := await.Each(t.Context(), rand.Perm(500), func(ctx context.Context, question int) error {
		if answer, err := combiner.Ask(ctx, question, double); answer != 2*question {
			t.Errorf("%d got %d, %v", question, answer, err)
		}
		return nil
	})
	if err != nil || len(sizes) == 500 {
		t.Errorf("got %v after %d calls", err, len(sizes))
	}
}
