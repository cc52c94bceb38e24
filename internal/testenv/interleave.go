package testenv

import (
	"slices"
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
func Interleave(b *testing.B, contenders ...Contender) {
	b.Helper()
	for _, c := range contenders {
		c.time() // warms the caches
	}
	times := make([][]time.Duration, len(contenders))
	for round := 0; b.Loop(); round++ {
		for turn := range contenders {
			i := (turn + round) % len(contenders)
			times[i] = append(times[i], contenders[i].time())
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		b.ReportMetric(1000*median(i), c.Name+"-ms")
		if i > 0 {
			b.ReportMetric(median(0)/median(i), "x-"+c.Name)
		}
	}
}
