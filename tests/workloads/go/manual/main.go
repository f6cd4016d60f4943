// The reader's own Go program, which the manual calls ./goapp.
package main

import "time"

//go:noinline
func handle(request int) {
	if request%50 == 0 {
		time.Sleep(2 * time.Millisecond)
	}
}

func main() {
	for request := 0; request < 500; request++ {
		handle(request)
	}
}
