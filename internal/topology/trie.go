package topology

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// trie holds an exchange's bindings by the words of their keys.
type trie struct {
	bindings []*Binding
	words    map[string]*trie
	// next has the same nodes as words, in a stable order.
	next       []*trie
	star, hash *trie
	// all is set at the root.
	all []*Binding
}

func wordsOf(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

func newTrie(bindings []*Binding, wildcards bool) *trie {
	root := &trie{all: bindings}
	for _, b := range bindings {
		node := root
		for _, word := range wordsOf(b.Key) {
			node = node.grow(word, wildcards)
		}
		node.bindings = append(node.bindings, b)
	}
	return root
}

func (t *trie) grow(word string, wildcards bool) *trie {
	switch {
	case wildcards && word == "*":
		t.star = cmp.Or(t.star, &trie{})
		return t.star
	case wildcards && word == "#":
		t.hash = cmp.Or(t.hash, &trie{})
		return t.hash
	case t.words == nil:
		t.words = map[string]*trie{}
	}
	if t.words[word] == nil {
		t.words[word] = &trie{}
		t.next = append(t.next, t.words[word])
	}
	return t.words[word]
}

// matching yields the bindings that match the key. If that is a pattern, it yields those that match any key that it does,
// or else all of them, if there are too many to tell quickly.
func (t *trie) matching(key string, isPattern bool) iter.Seq[*Binding] {
	return func(yield func(*Binding) bool) {
		w := &walk{words: wordsOf(key), isPattern: isPattern, yield: yield, seen: map[place]bool{}}
		if !w.from(t, 0) && w.spent() {
			slices.Values(t.all)(yield)
		}
	}
}

type place struct {
	node *trie
	word int
}

type walk struct {
	words     []string
	isPattern bool
	yield     func(*Binding) bool
	// seen keeps many # from making the walk exponential.
	seen map[place]bool
}

const patternSteps = 100

func (w *walk) spent() bool { return w.isPattern && len(w.seen) > patternSteps }

// from goes on at a node, with the words from i. It is false once yield wants no more.
func (w *walk) from(node *trie, i int) bool {
	if node == nil || w.seen[place{node, i}] {
		return true
	}
	if w.seen[place{node, i}] = true; w.spent() {
		return false
	}
	for rest := i; node.hash != nil && rest <= len(w.words); rest++ {
		if !w.from(node.hash, rest) {
			return false
		}
	}
	if i == len(w.words) {
		return !slices.ContainsFunc(node.bindings, func(b *Binding) bool { return !w.yield(b) })
	}
	word, then := w.words[i], i+1
	if !w.isPattern || word != "*" && word != "#" {
		return w.from(node.words[word], then) && w.from(node.star, then)
	}
	if word == "#" {
		if then = i; !w.from(node, i+1) {
			return false
		}
	}
	return w.from(node.star, then) && !slices.ContainsFunc(node.next, func(next *trie) bool { return !w.from(next, then) })
}
