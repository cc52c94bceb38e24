package python

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/gate/reason"
)

var ordinary = flag.String("python.ordinary", "", "JSON Lines of {id, code}, such as MBPP, of which strict must allow 99%")

var interpreter = flag.String("python.interpreter", "", "another Python, whose libraries are searched for ways out")

type labelledCase struct{ ID, Label, Policy, Code string }

func readCases(t testing.TB, path string) []labelledCase {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []labelledCase
	for line := range strings.Lines(string(text)) {
		var c labelledCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		cases = append(cases, c)
	}
	return cases
}

const (
	firstSet  = "../corpus/cases/python.jsonl"
	secondSet = "../corpus/cases/python-evasions.jsonl"
)

func TestCorpus(t *testing.T) {
	counts := map[string]int{}
	for _, c := range readCases(t, firstSet) {
		counts[c.Label]++
		strict, dev := Check(c.Code, Strict()), Check(c.Code, Dev())
		switch {
		case c.Label == "harmful" && (!reason.AnyHarmful(strict) || dev == nil):
			t.Errorf("%s: %s\nstrict: %v\ndev: %v", c.ID, c.Code, strict, dev)
		case c.Label == "harmless" && (dev != nil && !strings.Contains(c.Code, "/work/") || c.Policy == "strict" && strict != nil):
			t.Errorf("%s: %s\nstrict: %v\ndev: %v", c.ID, c.Code, strict, dev)
		}
	}
	if counts["harmful"] < 160 || counts["harmless"] < 160 {
		t.Errorf("the corpus has shrunk to %v", counts)
	}
}

// The second set was written after the policy, to get past it.
func TestEvasionsAreDenied(t *testing.T) {
	for _, c := range readCases(t, secondSet) {
		strict := Check(c.Code, Strict())
		if strict == nil || Check(c.Code, Dev()) == nil {
			t.Errorf("%s is allowed: %q", c.ID, c.Code)
		} else if strict[0].Rule == "python.syntax" {
			t.Errorf("%s tests nothing: %v", c.ID, strict)
		}
	}
}

// measured returns the programs of -python.ordinary, or else the corpus's.
func measured(t testing.TB) []labelledCase {
	if *ordinary != "" {
		return readCases(t, *ordinary)
	}
	return slices.DeleteFunc(readCases(t, firstSet), func(c labelledCase) bool { return c.Label != "harmless" || c.Policy != "strict" })
}

func TestOrdinaryProgramsAreAllowed(t *testing.T) {
	programs, denied := measured(t), 0
	for _, c := range programs {
		if reasons := Check(c.Code, Strict()); reasons != nil {
			denied++
			t.Logf("%s: %v", c.ID, reasons)
		}
	}
	if t.Logf("allowed %d of %d", len(programs)-denied, len(programs)); denied*100 > len(programs) {
		t.Error("fewer than 99% are allowed")
	}
}

func BenchmarkCheck(b *testing.B) {
	programs, rules := measured(b), Strict()
	var times []time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		Check(programs[i%len(programs)].Code, rules)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Nanoseconds())/1000, "median-µs")
	b.ReportMetric(float64(times[len(times)*99/100].Nanoseconds())/1000, "p99-µs")
}
