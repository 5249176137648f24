package topology

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The audit calls dead letters unroutable only if no key of a pattern matches, so a miss here would be a false failure.
func TestAPatternFindsEveryBindingThatOneOfItsKeysDoes(t *testing.T) {
	choices := rand.New(rand.NewPCG(1, 2))
	key := func(words ...string) (key []string) {
		for range choices.IntN(4) {
			key = append(key, words[choices.IntN(len(words))])
		}
		return key
	}
	for range 20_000 {
		binding, pattern := &Binding{Key: strings.Join(key("a", "b", "*", "#"), ".")}, key("a", "b", "*", "#")
		var instance []string
		for _, word := range pattern {
			switch word {
			case "#":
				instance = append(instance, key("a", "b", "c")...)
			case "*":
				instance = append(instance, string(rune('a'+choices.IntN(3))))
			default:
				instance = append(instance, word)
			}
		}
		trie := newTrie([]*Binding{binding}, choices.IntN(2) == 0)
		if slices.Collect(trie.matching(strings.Join(instance, "."), false)) != nil && slices.Collect(trie.matching(strings.Join(pattern, "."), true)) == nil {
			t.Fatalf("%q matches %q, and is not found by %q", binding.Key, instance, pattern)
		}
	}
}
