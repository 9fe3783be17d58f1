// Package seq has the few operations on lists that the standard library lacks. None changes its argument.
package seq

import (
	"cmp"
	"maps"
	"slices"
)

// Map returns what f makes of each item, or nil if there are none.
func Map[T, U any](items []T, f func(T) U) []U {
	results := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// Filter returns the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// Find returns the first item that matches, or the zero value.
func Find[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return found
}

// Sum adds up a figure of each item.
func Sum[T any, N int | int64 | float64](items []T, figure func(T) N) (sum N) {
	for _, item := range items {
		sum += figure(item)
	}
	return sum
}

// Distinct returns each value once, in rising order.
func Distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Keys returns the keys that either map has, in rising order.
func Keys[K cmp.Ordered, V any](a, b map[K]V) []K {
	return Distinct(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))
}
