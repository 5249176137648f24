package await

import (
	"context"
	"slices"
	"sync"
)

// Combiner answers questions that are asked at about the same time with one call. Each
// answer comes from a call that began after its question. Its zero value is ready for use.
type Combiner[Q, A any] struct {
	calling sync.Mutex
	mu      sync.Mutex
	pending []*inquiry[Q, A]
}

type inquiry[Q, A any] struct {
	question Q
	answered bool
	answer   A
	err      error
}

// Ask returns the answer to one question. call must give one answer for each that it gets, in their order.
func (c *Combiner[Q, A]) Ask(ctx context.Context, question Q, call func(context.Context, []Q) ([]A, error)) (A, error) {
	own := &inquiry[Q, A]{question: question}
	c.mu.Lock()
	c.pending = append(c.pending, own)
	c.mu.Unlock()

	c.calling.Lock()
	defer c.calling.Unlock()
	if own.answered {
		return own.answer, own.err
	}
	c.mu.Lock()
	batch := c.pending
	c.pending = nil
	c.mu.Unlock()
	if !slices.Contains(batch, own) { // the call that took it was cut short
		batch = append(batch, own)
	}
	questions := make([]Q, len(batch))
	for i, asked := range batch {
		questions[i] = asked.question
	}
	answers, err := call(ctx, questions)
	if err != nil && ctx.Err() != nil {
		return own.answer, err // the end of our context is no answer to the others
	}
	for i, asked := range batch {
		if asked.answered, asked.err = true, err; err == nil {
			asked.answer = answers[i]
		}
	}
	return own.answer, own.err
}
