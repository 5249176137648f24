package features

import (
	"context"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/broker"
)

// What a queue does when it is full.

const (
	limit   = 3
	offered = 10
)

type overflowMode string

const (
	dropHead         overflowMode = "drop-head"
	rejectPublish    overflowMode = "reject-publish"
	rejectPublishDLX overflowMode = "reject-publish-dlx"
)

// overfill offers too many messages, one at a time, and returns those that were nacked and those that were kept.
func (t *trial) overfill(ctx context.Context) (nacked, kept []int, _ error) {
	for i, m := range t.messages(offered) {
		answer, err := t.Publish(ctx, m)
		if err != nil {
			return nil, nil, err
		}
		if answer == broker.Nacked {
			nacked = append(nacked, i+1)
		}
	}
	kept, err := t.takeAll(ctx, t.Name)
	return nacked, kept, err
}

func lengthLimit(arguments broker.Table) probe {
	return func(ctx context.Context, t *trial) (Cell, error) {
		if err := t.declare(ctx, arguments); err != nil {
			return Cell{}, err
		}
		_, kept, err := t.overfill(ctx)
		if arguments["x-max-length-bytes"] != nil && 0 < len(kept) && len(kept) < limit {
			return yes("counts more than the bodies"), err
		}
		return either(len(kept) == limit, fmt.Sprintf("keeps %d under a limit of %d", len(kept), limit)), err
	}
}

func overflow(asked overflowMode) probe {
	return func(ctx context.Context, t *trial) (Cell, error) {
		dead, arguments, err := t.withDeadLetters(ctx, broker.Table{"x-max-length": int64(limit), "x-overflow": string(asked)})
		if err != nil {
			return Cell{}, err
		}
		if err := t.declare(ctx, arguments); err != nil {
			return Cell{}, err
		}
		nacked, kept, err := t.overfill(ctx)
		if err != nil {
			return Cell{}, err
		}
		var seen overflowMode
		switch {
		case nacked == nil && slices.Equal(kept, []int{offered - 2, offered - 1, offered}):
			seen = dropHead
		case nacked != nil && len(kept)+len(nacked) == offered && slices.Contains(kept, 1):
			seen = rejectPublish
		default:
			return no(fmt.Sprintf("keeps %v, and nacks %v", kept, nacked)), nil
		}
		if seen == rejectPublish && asked == rejectPublishDLX {
			if arrived, err := t.comesToHold(ctx, dead, len(nacked)); arrived || err != nil {
				return yes(""), err
			}
		}
		if seen == asked && len(kept) > limit {
			return yes(fmt.Sprintf("%d over the limit", len(kept)-limit)), nil
		}
		return either(seen == asked, "acts as "+string(seen)), nil
	}
}

// policies wants a length limit to reach a queue that is there already, and full.
func policies(ctx context.Context, t *trial) (Cell, error) {
	if err := t.declare(ctx, nil); err != nil {
		return Cell{}, err
	}
	if err := t.store(ctx, t.messages(offered)...); err != nil {
		return Cell{}, err
	}
	if err := t.SetPolicy(ctx, t.Nodes[0], broker.Table{"max-length": limit}); err != nil {
		return Cell{}, err
	}
	shrunk, err := t.comesToHold(ctx, t.Name, limit)
	return either(shrunk, "ignored"), err
}
