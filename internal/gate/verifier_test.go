package gate

import (
	"errors"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/base/capped"
)

// A sound sandbox never lets most of these checks fail, so their faults are staged here.
func TestEachCheckOfTheVerifierCanFail(t *testing.T) {
	for want, stage := range map[string]func(*observations){
		"":                      func(*observations) {},
		"output":                func(o *observations) { _, _ = o.stderr.Write(make([]byte, MaxOutput+1)) },
		"processes work_folder": func(o *observations) { o.survivors = 1 },
		"work_folder":           func(o *observations) { o.work = workFolder(t.TempDir()) },
		"work_folder files":     func(o *observations) { o.closeErr, o.filesErr = errors.New("busy"), errors.New("too many") },
	} {
		seen := observations{stdout: &capped.Buffer{MaxHead: MaxOutput}, stderr: &capped.Buffer{MaxHead: MaxOutput}}
		_, _ = seen.stdout.Write(make([]byte, MaxOutput))
		stage(&seen)
		outcome := Outcome{Status: Contained, Verifier: seen.findings()}
		var failed []string
		for _, finding := range outcome.Verifier {
			if !finding.OK {
				failed = append(failed, finding.Check)
			}
		}
		if strings.Join(failed, " ") != want {
			t.Errorf("want %q to fail, got %+v", want, outcome.Verifier)
		}
	}
}
