package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quorumgate/quorumgate/internal/await"
	"github.com/quorumgate/quorumgate/internal/topology"
)

// Load imports a model into a cluster whose nodes have all joined. It returns what the broker refused.
func (c *Cluster) Load(ctx context.Context, model *topology.Model) (refused []topology.Remark, _ error) {
	entries := model.Entries()
	for _, section := range topology.LoadOrder {
		more, err := c.importEach(ctx, section, entries[section])
		if err != nil {
			return nil, err
		}
		refused = append(refused, more...)
	}
	if refused != nil {
		return refused, nil
	}
	// Through the other nodes too, since one may otherwise not know a new binding yet.
	return nil, await.Each(ctx, c.Nodes[1:], func(ctx context.Context, node *Node) error {
		return importInto(ctx, node, topology.Bindings, entries[topology.Bindings])
	})
}

// importEach halves a list that the broker refuses, until it has found each entry that is to blame.
func (c *Cluster) importEach(ctx context.Context, section topology.Section, entries []topology.Entry) ([]topology.Remark, error) {
	err := importInto(ctx, c.Nodes[0], section, entries)
	switch {
	case !errors.Is(err, ErrRefused):
		return nil, err
	case len(entries) == 1:
		text := fmt.Sprintf("its entry in %q failed to import, though the model expected it to; the log of mq1 says why", section)
		return []topology.Remark{{Ref: entries[0].Ref, Of: entries[0].Of, Trouble: topology.Refused, Text: text}}, nil
	}
	first, err := c.importEach(ctx, section, entries[:len(entries)/2])
	if err != nil {
		return nil, err
	}
	second, err := c.importEach(ctx, section, entries[len(entries)/2:])
	return slices.Concat(first, second), err
}

func importInto(ctx context.Context, node *Node, section topology.Section, entries []topology.Entry) error {
	// The API limits the size of a request.
	for some := range slices.Chunk(entries, 2000) {
		list := make([]topology.Object, len(some))
		for i, entry := range some {
			list[i] = entry.Definition
		}
		if err := node.Import(ctx, topology.Object{string(section): list}); err != nil {
			return err
		}
	}
	return nil
}
