// Package spelling finds the real name that a mistyped one was meant to be.
package spelling

import (
	"fmt"
	"strings"
)

// Names longer than this are not compared, which bounds the cost of hostile input.
const maxLength = 128

// Nearest returns the candidate that name most resembles, if any is close.
func Nearest(name string, candidates []string) (string, bool) {
	typed := []rune(strings.ToLower(name))
	if len(typed) > maxLength {
		return "", false
	}
	best, limit := "", max(1, len(typed)/3)
	for _, candidate := range candidates {
		known := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(known)-len(typed), len(typed)-len(known)) > limit {
			continue
		}
		if d := distance(typed, known); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best, best != ""
}

// Hint returns `; did you mean "x"?` to end a message with, or nothing.
func Hint(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
