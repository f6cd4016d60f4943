// A Go program whose answers are known.
//
//	work [wait] MODE [COUNT] ...
//
// It runs the modes in turn, and each prints a line of NAME=NUMBER words. "wait" prints "ready" and
// waits for a line on the standard input, or its end.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
)

type mode struct {
	run          func(count int)
	defaultCount int
}

var modes = map[string]mode{
	"grow":    {runGrow, 200},
	"unwind":  {runUnwind, 50000},
	"fault":   {runFault, 100},
	"abandon": {runAbandon, 1000},
	"handoff": {runHandoff, 10},
	"http":    {runHTTP, 2000},
	"share":   {runShare, 10},
	"values":  {runValues, 1},
	"jobs":    {runJobs, 20},
	"loop":    {runLoop, 1000000},
	"blocked": {runBlocked, 10},
	"burn":    {runBurn, 300},
	"wait":    {runWait, 0},
}

var input = bufio.NewReader(os.Stdin)

func runWait(int) {
	fmt.Println("ready")
	_, _ = input.ReadString('\n')
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

func main() {
	for words := os.Args[1:]; len(words) > 0; {
		chosen, known := modes[words[0]]
		if !known {
			fmt.Fprintln(os.Stderr, "unknown mode", words[0])
			os.Exit(2)
		}
		words = words[1:]
		count := chosen.defaultCount
		if len(words) > 0 {
			if number, err := strconv.Atoi(words[0]); err == nil {
				count, words = number, words[1:]
			}
		}
		chosen.run(count)
	}
}
