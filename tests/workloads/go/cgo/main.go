// A Go program with C in it, which the system's linker links. C calls back into Go, whose stack
// then grows.
package main

// int c_square(int n);
// int c_calls_back(int n);
import "C"

import "fmt"

//go:noinline
func deep(level int) int {
	var room [128]int
	room[level%len(room)] = level
	if level == 0 {
		return 0
	}
	return deep(level-1) + room[level%len(room)]
}

//export goCallback
func goCallback(n C.int) C.int { return C.int(deep(int(n))) }

func main() {
	const calls = 100
	sum := 0
	for i := 0; i < calls; i++ {
		sum += int(C.c_square(C.int(i))) + int(C.c_calls_back(C.int(i)))
	}
	fmt.Printf("calls=%d checksum=%d\n", calls, sum)
}
