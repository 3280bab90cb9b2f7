// Package ordered sorts and groups values for files, messages and pages, which must read the same on every run.
package ordered

import (
	"cmp"
	"slices"
)

// Unique merges lists into one that is sorted and has no repeats.
func Unique[T cmp.Ordered](lists ...[]T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// Firsts drops each value that has come before, in place.
func Firsts[S ~[]T, T comparable](list S) S {
	seen := map[T]int{}
	return slices.DeleteFunc(list, func(value T) bool { seen[value]++; return seen[value] > 1 })
}

// Groups is a map of lists that keeps its keys in the order in which they came. Its zero value is ready for use.
type Groups[K, V comparable] struct {
	Keys []K
	Of   map[K][]V
}

// Add puts a value in a key's group. A zero value, such as no host, only makes the group.
func (g *Groups[K, V]) Add(key K, value V) {
	if g.Of == nil {
		g.Of = map[K][]V{}
	}
	if _, known := g.Of[key]; !known {
		g.Keys, g.Of[key] = append(g.Keys, key), nil
	}
	if value != *new(V) {
		g.Of[key] = append(g.Of[key], value)
	}
}
