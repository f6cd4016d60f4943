// Package lib has a dot in its folder's name, which the linker writes as %2e.
package lib

//go:noinline
func Twice(n int) int { return 2 * n }
