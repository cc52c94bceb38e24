package testenv

import (
	"slices"
	"syscall"
	"testing"
	"time"
)

// A Contender is one way of doing a benchmark's work.
type Contender struct {
	Name string
	Do   func()
	// Timed, in place of Do, is for work that times a part of itself.
	Timed func() time.Duration
}

func (c Contender) time() time.Duration {
	if c.Timed != nil {
		return c.Timed()
	}
	start := time.Now()
	c.Do()
	return time.Since(start)
}

// Interleave runs the contenders by turns, so that each meets the same noise. It
// reports their median times, and the first one's as a multiple of each other's.
// Where the work is that of child processes, it does so for their processor time too.
func Interleave(b *testing.B, contenders ...Contender) {
	b.Helper()
	for _, c := range contenders {
		c.time() // warms the caches
	}
	wall, cpu := make([][]time.Duration, len(contenders)), make([][]time.Duration, len(contenders))
	for round := 0; b.Loop(); round++ {
		for turn := range contenders {
			i, before := (turn+round)%len(contenders), childrensTime()
			wall[i] = append(wall[i], contenders[i].time())
			cpu[i] = append(cpu[i], childrensTime()-before)
		}
	}
	b.ReportMetric(0, "ns/op")
	reportMedians(b, contenders, wall, "")
	unused := func(times []time.Duration) bool { return median(times) == 0 }
	if contenders[0].Timed == nil && !slices.ContainsFunc(cpu, unused) {
		reportMedians(b, contenders, cpu, "-cpu")
	}
}

func reportMedians(b *testing.B, contenders []Contender, times [][]time.Duration, suffix string) {
	for i, c := range contenders {
		b.ReportMetric(1000*median(times[i]), c.Name+suffix+"-ms")
		if i > 0 {
			b.ReportMetric(median(times[0])/median(times[i]), "x-"+c.Name+suffix)
		}
	}
}

// median is in seconds.
func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

// childrensTime returns the processor time of all child processes that have ended.
func childrensTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
