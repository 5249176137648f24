package config

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/quorumgate/quorumgate/internal/suggest"
)

// reader takes a value of the file. Its error begins with the line.
type reader func(*yaml.Node) error

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// readMapping gives each value to the reader of its key. A single value in place of the mapping is that of the key short.
func readMapping(node *yaml.Node, short string, readers map[string]reader) error {
	if node = resolved(node); node.Kind == yaml.ScalarNode && short != "" {
		return readers[short](node)
	}
	known := slices.Sorted(maps.Keys(readers))
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want the keys %q", node.Line, known)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], resolved(pair[1])
		switch read := readers[key.Value]; {
		case read == nil:
			return fmt.Errorf("line %d: unknown key %.80q: did you mean %q?", key.Line, key.Value, suggest.Nearest(key.Value, known))
		case seen[key.Value]:
			return fmt.Errorf("line %d: %s is set twice", key.Line, key.Value)
		case !isNull(value):
			if err := read(value); err != nil {
				return err
			}
		}
		seen[key.Value] = true
	}
	return nil
}

// each reads a list, or else one entry.
func each(read reader) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.SequenceNode {
			return read(node)
		}
		for _, entry := range node.Content {
			if err := read(resolved(entry)); err != nil {
				return err
			}
		}
		return nil
	}
}

func single(take func(string) error) reader {
	return func(node *yaml.Node) error {
		if node.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: want a single value; put it in quotes if it begins with { or [, or has a colon", node.Line)
		}
		if err := take(node.Value); err != nil {
			return fmt.Errorf("line %d has %.80q: %w", node.Line, node.Value, err)
		}
		return nil
	}
}

func into[T any](at *T, parse func(string) (T, error)) reader {
	return single(func(text string) (err error) {
		*at, err = parse(text)
		return err
	})
}
