package ledger

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// What a short command pays: the first Open and Append of a new process.
func BenchmarkFirstAppendOfAProcess(b *testing.B) {
	dir := filepath.Dir(newLedger(b, 10).dir)
	var cpu int
	for b.Loop() {
		cpu += must(strconv.Atoi(string(must(child(b, "once", dir).Output()))))
	}
	b.ReportMetric(float64(cpu)/float64(b.N)/1e3, "cpu-µs/append")
}

// The peer is the least that any durable log can do: one write and one sync.
func BenchmarkAppend(b *testing.B) {
	l := newLedger(b, 10)
	line := must(l.Get(0)).Line()
	bare := must(os.Create(filepath.Join(b.TempDir(), "bare")))
	defer bare.Close()
	var ours, peer time.Duration
	for b.Loop() {
		ours += timed(func() { must(l.Append(sampleEntry(0))) })
		peer += timed(func() { must(bare.Write(line)); check(syncData(bare)) })
	}
	b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
	b.ReportMetric(float64(ours)/float64(peer), "×write+sync")
}

func BenchmarkConcurrentAppends(b *testing.B) {
	const callers, each = 64, 50
	l := newLedger(b, 0)
	for b.Loop() {
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				for i := range each {
					must(l.Append(sampleEntry(i)))
				}
			})
		}
		all.Wait()
	}
	b.ReportMetric(float64(b.N*callers*each)/b.Elapsed().Seconds(), "receipts/s")
}

func BenchmarkSearch100k(b *testing.B) {
	l := newLedger(b, 100_000)
	for name, query := range map[string]Query{
		"newest": {}, "oldest": {Before: 50}, "absent-kind": {Kind: "absent"}, "absent-text": {Text: "absent"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(l.Search(b.Context(), query))
			}
		})
	}
}

// This one takes minutes and most of a gigabyte of disk; -short makes it a tenth.
func BenchmarkMillion(b *testing.B) {
	size := 1_000_000
	if testing.Short() {
		size /= 10
	}
	small, large := newLedger(b, 10), newLedger(b, size)
	b.Run("append", func(b *testing.B) {
		var atTen, atMillion time.Duration
		for b.Loop() {
			atTen += timed(func() { must(must(Open(filepath.Dir(small.dir))).Append(sampleEntry(0))) })
			atMillion += timed(func() { must(must(Open(filepath.Dir(large.dir))).Append(sampleEntry(0))) })
		}
		b.ReportMetric(float64(atMillion)/float64(b.N), "ns/op")
		b.ReportMetric(float64(atMillion)/float64(atTen), "×small-ledger")
	})
	b.Run("verify", func(b *testing.B) {
		r := must(small.Get(0))
		oneSignature := timed(func() {
			for range 1000 {
				ed25519.Verify(r.Key[:], r.signedMessage(), r.signature[:])
			}
		}) / 1000
		var memory runtime.MemStats
		var peak uint64
		var receipts int64
		runtime.GC()
		for b.Loop() {
			receipts += must(large.Verify(b.Context(), Trust{Progress: func(int64) {
				runtime.ReadMemStats(&memory)
				peak = max(peak, memory.HeapInuse)
			}})).Receipts
		}
		b.ReportMetric(float64(receipts)/b.Elapsed().Seconds(), "receipts/s")
		b.ReportMetric(float64(receipts)*float64(oneSignature)/float64(b.Elapsed()), "×one-core-of-ed25519")
		b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
	})
}

func BenchmarkTenTimesTheReceipts(b *testing.B) {
	var writing, verifying [2]time.Duration
	for b.Loop() {
		for i, size := range [...]int{5_000, 50_000} {
			var l *Ledger
			writing[i] += timed(func() { l = newLedger(b, size) })
			verifying[i] += timed(func() { must(l.Verify(b.Context(), Trust{})) })
		}
	}
	b.ReportMetric(float64(writing[1])/float64(writing[0]), "x-write")
	b.ReportMetric(float64(verifying[1])/float64(verifying[0]), "x-verify")
}
