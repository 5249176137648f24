// Package suggest finds the name that someone probably meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work on a name that is no typo of anything.
const longest = 64

// Nearest returns the known name that takes the fewest edits. known must not be empty.
func Nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), longest)])
	edits := func(candidate string) int { return levenshtein.ComputeDistance(name, strings.ToLower(candidate)) }
	return slices.MinFunc(known, func(a, b string) int { return cmp.Compare(edits(a), edits(b)) })
}
