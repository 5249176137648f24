// Package await waits for conditions and for goroutines.
package await

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Most conditions come true at once. The others are asked less and less often,
// since asking takes CPU from the brokers that we are waiting for.
const (
	firstPause   = 10 * time.Millisecond
	longestPause = 100 * time.Millisecond
)

type hopeless struct{ error }

// Hopeless marks what a condition saw as a reason to stop waiting at once.
func Hopeless(err error) error { return hopeless{err} }

// Until asks the condition until it returns no error. Its error is what it saw
// instead, and is reported if patience runs out or ctx ends first.
func Until(ctx context.Context, what string, patience time.Duration, condition func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s passed", patience))
	defer cancel()
	var lastSeen error
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		seen := condition(ctx)
		if seen == nil {
			return nil
		}
		if final, ok := errors.AsType[hopeless](seen); ok {
			return final.error
		}
		// A look that the deadline cut short says less than the one before it.
		if ctx.Err() == nil || lastSeen == nil {
			lastSeen = seen
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for %s; last seen: %w", context.Cause(ctx), what, lastSeen)
		case <-time.After(pause):
		}
	}
}

// Value is Until for a condition that finds something out.
func Value[T any](ctx context.Context, what string, patience time.Duration, condition func(context.Context) (T, error)) (T, error) {
	var value T
	err := Until(ctx, what, patience, func(ctx context.Context) (seen error) {
		value, seen = condition(ctx)
		return seen
	})
	return value, err
}
