package grants_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// medians takes lines of a name and a number of seconds.
func medians(b *testing.B, out string) (granted, plain float64) {
	times := map[string][]float64{}
	for line := range strings.Lines(out) {
		name, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seconds, err := strconv.ParseFloat(number, 64); err == nil {
			times[name] = append(times[name], seconds)
		}
	}
	median := func(name string) float64 {
		if slices.Sort(times[name]); len(times[name]) == 0 {
			b.Fatal(out)
		}
		return times[name][len(times[name])/2]
	}
	return median("granted"), median("plain")
}

// BenchmarkRequest has curl call a granted host and another in turn, over kept connections and over new ones.
func BenchmarkRequest(b *testing.B) {
	w := newWorld(b)
	w.Env = append(w.Env, "TOKEN="+token)
	w.settings("[credential.a]\nhosts = ['granted.example']\nvariable = 'TOKEN'\nallow = ['GET /**']\n")
	for _, name := range []string{"granted", "plain"} {
		w.serve(name+".example", 443, func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, name, " ") })
	}
	for b.Loop() {
		for unit, flags := range map[string]string{"ms-added/kept": "",
			"ms-added/new": "-H 'Connection: close' --cacert ca.pem"} {
			granted, plain := medians(b, w.inside("--grant a",
				`awk '{ print } /END/ && ++n == 2 { exit }' $SSL_CERT_FILE >ca.pem
				curl -sS `+flags+` -w '%{time_total}\n' $(yes 'https://granted.example https://plain.example' | head -n 300)`))
			b.ReportMetric((granted-plain)*1000, unit)
		}
	}
}

// BenchmarkClone clones 200 MB with a grant and without one, in turn.
func BenchmarkClone(b *testing.B) {
	w := newWorld(b)
	w.Env = append(w.Env, "GH_ENTERPRISE_TOKEN="+token)
	granted, plain := w.newForge("granted.example"), w.newForge("plain.example")
	granted.onServer(`cd work; head -c 200M /dev/urandom | split -b 100K; git -c core.compression=0 add -A; git commit -qm large
		git -c pack.window=0 push -q ../open/lib.git main; rm -r ` + plain.root + `/open; ln -s "$PWD/../open" ` + plain.root)
	for b.Loop() {
		with, without := medians(b, w.inside("--grant github:granted.example/open/lib",
			`for i in 1 2 3; do for name in granted plain; do
			TIMEFORMAT="$name %R"; time git clone -q --bare https://$name.example/open/lib.git /tmp/clone || exit; rm -rf /tmp/clone
		done; done`))
		b.ReportMetric(with/without, "times")
		b.ReportMetric(without, "s/plain")
	}
}
