package main

// Calls whose times are known.

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	slice = 20 * time.Millisecond
	pause = 5 * time.Millisecond
)

var sink uint64

//go:noinline
func churn(rounds int) {
	value := sink
	for i := 0; i < rounds; i++ {
		value = value*6364136223846793005 + 1
	}
	sink = value
}

//go:noinline
func nap() { time.Sleep(slice) }

// spin runs for `length`. A gap in its clock is time that it did not run, and does not count.
//
//go:noinline
func spin(length time.Duration) (ran time.Duration) {
	const longestStep = time.Millisecond
	for last := time.Now(); ran < length; {
		churn(10000)
		now := time.Now()
		if step := now.Sub(last); step < longestStep {
			ran += step
		}
		last = now
	}
	return ran
}

//go:noinline
func recoverAndSpin(length time.Duration) time.Duration {
	guard(byPanic)
	return spin(length)
}

// runShare naps and spins while two rivals want the only thread that may run Go code.
func runShare(calls int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var stop int32
	for i := 0; i < 2; i++ {
		go func() {
			for atomic.LoadInt32(&stop) == 0 {
				churn(10000)
			}
		}()
	}
	var napped, spun, ran time.Duration
	for i := 0; i < calls; i++ {
		start := time.Now()
		nap()
		between := time.Now()
		ran += recoverAndSpin(2 * slice)
		spun += time.Since(between)
		napped += between.Sub(start)
	}
	atomic.StoreInt32(&stop, 1)
	fmt.Printf("nap=%d spin=%d nap_ns=%d spin_ns=%d spin_ran_ns=%d\n", calls, calls, napped, spun, ran)
}

//go:noinline
func receive(from <-chan time.Time) time.Duration { return time.Since(<-from) }

// runHandoff parks for a slice. The goroutine that wakes it then keeps the only thread for a pause.
func runHandoff(calls int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var queued time.Duration
	for i := 0; i < calls; i++ {
		channel := make(chan time.Time)
		go func() {
			time.Sleep(slice)
			channel <- time.Now()
			spin(pause)
		}()
		queued += receive(channel)
	}
	fmt.Printf("receive=%d parked_ns=%d queued_ns=%d\n", calls, slice*time.Duration(calls), queued)
}

func runBurn(milliseconds int) {
	inGoroutines(1, func(int) {
		fmt.Printf("ran_ns=%d\n", spin(time.Duration(milliseconds)*time.Millisecond))
	})
}

//go:noinline
func enqueue(id int, queue chan<- int) { queue <- id }

//go:noinline
func runJob(id int) { sink += uint64(id) }

//go:noinline
func begin(id int) { sink += uint64(id) }

//go:noinline
func end(id int) { sink -= uint64(id) }

// runJobs has ids from 1. Every job waits for at least `pause`, and so does every pair.
func runJobs(jobs int) {
	queue := make(chan int, jobs)
	queued := make([]time.Time, jobs+1)
	go func() {
		for id := 1; id <= jobs; id++ {
			queued[id] = time.Now()
			enqueue(id, queue)
		}
		close(queue)
	}()
	var waited, paired time.Duration
	for id := range queue {
		time.Sleep(pause)
		runJob(id)
		waited += time.Since(queued[id])
	}
	for id := 1; id <= jobs; id++ {
		start := time.Now()
		begin(id)
		time.Sleep(pause)
		end(id)
		paired += time.Since(start)
	}
	fmt.Printf("jobs=%d pairs=%d waited_ns=%d paired_ns=%d\n", jobs, jobs, waited, paired)
}

// runAbandon begins a pair in each goroutine. One in four ends it, in a call that Goexit runs.
func runAbandon(goroutines int) {
	before := runtime.NumGoroutine()
	inGoroutines(goroutines, func(index int) {
		begin(index)
		if index%4 == 0 {
			defer end(index)
			runtime.Goexit()
		}
	})
	awaitGoroutines(before)
	fmt.Printf("begun=%d ended=%d\n", goroutines, (goroutines+3)/4)
}

// empty is a single instruction, so its entry is also its return.
//
//go:noinline
func empty() {}

// small has the stack check and the frame that most functions have.
//
//go:noinline
func small(n int) {
	if n < 0 {
		empty()
	}
}

func runLoop(calls int) {
	start := time.Now()
	for i := 0; i < calls; i++ {
		empty()
	}
	between := time.Now()
	for i := 0; i < calls; i++ {
		small(i)
	}
	each := func(total time.Duration) float64 { return float64(total) / float64(calls) }
	last := time.Since(between)
	fmt.Printf("calls=%d empty_ns=%.1f small_ns=%.1f\n", calls, each(between.Sub(start)), each(last))
}
