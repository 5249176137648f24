package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quorumgate/quorumgate/internal/suggest"
)

const (
	fileName     = "quorumgate.yaml"
	maxFileBytes = 1 << 20
)

// value is a setting's text, and where the user wrote it.
type value struct {
	text, origin string
	// list holds the entries of a list, in place of text.
	list []*yaml.Node
}

// readText returns a file as UTF-8, whichever byte order mark it was saved with.
func readText(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > limit:
		return "", fmt.Errorf("%s is larger than the limit of %d KiB", path, limit>>10)
	case slices.Contains(text, 0):
		return "", fmt.Errorf("%s is not text: save it as UTF-8", path)
	}
	return string(text), nil
}

// parseFile returns the values that it could read, even with an error.
func parseFile(text string) (map[string]value, error) {
	values := map[string]value{}
	root, err := onlyDocument(text)
	if err != nil {
		return salvage(text), fmt.Errorf("%s: %w", fileName, err)
	}
	var problems []error
	seen := map[string]bool{}
	for pair := range slices.Chunk(root.Content, 2) {
		name, node := pair[0].Value, resolved(pair[1])
		if name == "hosts" {
			node = joined(node)
		}
		origin := fmt.Sprintf("%s line %d", fileName, pair[0].Line)
		if err := checkEntry(name, node, seen[name]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", origin, err))
		} else if node.Kind == yaml.ScalarNode && !isNull(node) {
			values[name] = value{text: node.Value, origin: origin + ": " + name}
		} else if node.Kind == yaml.SequenceNode {
			values[name] = value{list: node.Content}
		}
		seen[name] = true
	}
	return values, errors.Join(problems...)
}

// joined writes a list of single values as a variable has it.
func joined(node *yaml.Node) *yaml.Node {
	var entries []string
	if node.Kind != yaml.SequenceNode || node.Decode(&entries) != nil {
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strings.Join(entries, ",")}
}

// onlyDocument returns the file's mapping, which is empty for an empty file.
func onlyDocument(text string) (*yaml.Node, error) {
	root := &yaml.Node{}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root.Kind != 0:
			return nil, fmt.Errorf("line %d starts a second document: want one", document.Line)
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, fmt.Errorf("line %d: want lines of the form `key: value`", document.Content[0].Line)
		default:
			root = document.Content[0]
		}
	}
}

func checkEntry(name string, node *yaml.Node, repeated bool) error {
	known := slices.Concat(keyNames(), listKeys)
	isList := slices.Contains(listKeys, name)
	switch {
	case !slices.Contains(known, name):
		return fmt.Errorf("unknown key %q: did you mean %q?", name, suggest.Nearest(strings.TrimPrefix(name, prefix), known))
	case repeated:
		return fmt.Errorf("%s is set twice", name)
	case isNull(node):
	case isList && node.Kind != yaml.SequenceNode:
		return fmt.Errorf("%s: want a list", name)
	case !isList && node.Kind != yaml.ScalarNode:
		return fmt.Errorf("%s: want a single value", name)
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// salvage reads, from a file with broken syntax, the lines that say where the
// results are. Without them an earlier pass would be left standing there.
func salvage(text string) map[string]value {
	values := map[string]value{}
	for line := range strings.Lines(text) {
		for _, name := range []string{"name", "out"} {
			var entry map[string]string
			if strings.HasPrefix(line, name) && yaml.Unmarshal([]byte(line), &entry) == nil && entry[name] != "" {
				values[name] = value{text: entry[name], origin: fileName + ": " + name}
			}
		}
	}
	return values
}
