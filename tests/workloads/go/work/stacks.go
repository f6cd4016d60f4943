package main

// Calls whose stacks move, and calls that never return.

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	callsEach = 5
	depth     = 8
)

var moves int64

// descend takes a kilobyte of stack at each level.
//
//go:noinline
func descend(level, seed int) int {
	var room [128]int
	for i := range room {
		room[i] = seed + i*level
	}
	if level == 1 {
		time.Sleep(time.Millisecond)
		return room[seed%len(room)]
	}
	return descend(level-1, seed+1) + room[seed%len(room)]
}

// handle has a frame that no new goroutine has room for, so its first call starts twice.
//
//go:noinline
func handle(id int) int {
	var room [1024]int
	room[id%len(room)] = id
	before := uintptr(unsafe.Pointer(&room))
	time.Sleep(time.Millisecond)
	result := descend(depth, id)
	if uintptr(unsafe.Pointer(&room)) != before {
		atomic.AddInt64(&moves, 1)
	}
	return result + room[result%len(room)]
}

// inGoroutines runs work(0) to work(count-1), each in a goroutine of its own, and waits for them.
func inGoroutines(count int, work func(index int)) {
	var all sync.WaitGroup
	all.Add(count)
	for i := 0; i < count; i++ {
		go func(index int) {
			defer all.Done()
			work(index)
		}(i)
	}
	all.Wait()
}

// awaitGoroutines returns when no more than `count` are left.
func awaitGoroutines(count int) {
	for runtime.NumGoroutine() > count {
		time.Sleep(time.Millisecond)
	}
}

func runGrow(goroutines int) {
	var checksum, total int64
	inGoroutines(goroutines, func(index int) {
		for call := 0; call < callsEach; call++ {
			start := time.Now()
			result := handle(index*callsEach + call)
			atomic.AddInt64(&total, int64(time.Since(start)))
			atomic.AddInt64(&checksum, int64(result))
		}
	})
	calls := goroutines * callsEach
	fmt.Printf("handle=%d descend=%d checksum=%d moved=%d total_ns=%d\n",
		calls, calls*depth, checksum, moves, total)
}

const (
	byReturn = iota
	byPanic
	byGoexit
	ways
)

//go:noinline
func leave(way int) {
	switch way {
	case byPanic:
		panic("planted")
	case byGoexit:
		runtime.Goexit()
	}
}

// guard returns unless its goroutine exits.
//
//go:noinline
func guard(way int) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	leave(way)
	return false
}

func runUnwind(goroutines int) {
	const batch = 100
	var returned, panicked int64
	before := runtime.NumGoroutine()
	for first := 0; first < goroutines; first += batch {
		size := goroutines - first
		if size > batch {
			size = batch
		}
		inGoroutines(size, func(index int) {
			if guard((first + index) % ways) {
				atomic.AddInt64(&panicked, 1)
			} else {
				atomic.AddInt64(&returned, 1)
			}
		})
	}
	awaitGoroutines(before)
	fmt.Printf("calls=%d returned=%d panicked=%d exited=%d\n",
		goroutines, returned, panicked, int64(goroutines)-returned-panicked)
}

// peek faults in its first instruction, which the kernel runs from a copy while it has a probe.
//
//go:noinline
func peek(at *int) int { return *at }

func runFault(calls int) {
	sum, faults := 0, 0
	for i := 0; i < calls; i++ {
		func() {
			defer func() {
				if recover() != nil {
					faults++
				}
			}()
			sum += peek(&calls)
			sum += peek(nil)
		}()
	}
	fmt.Printf("returned=%d faults=%d\n", sum/calls, faults)
}

//go:noinline
func block(entered chan<- bool, never <-chan bool) {
	entered <- true
	<-never
}

func runBlocked(goroutines int) {
	entered, never := make(chan bool), make(chan bool)
	for i := 0; i < goroutines; i++ {
		go block(entered, never)
		<-entered
	}
	fmt.Printf("block=%d\n", goroutines)
}
