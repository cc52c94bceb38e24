package gate

import (
	"fmt"

	"github.com/airlock/airlock/internal/base/capped"
)

// A Finding is the result of one of the verifier's checks. All of them are
// made from outside, on what the host saw.
type Finding struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// observations are what the host saw of one run.
type observations struct {
	stdout, stderr *capped.Buffer
	survivors      int
	work           workFolder

	closeErr, filesErr, removeErr error
}

func (o observations) findings() []Finding {
	output := Finding{"output", true, fmt.Sprintf("%d bytes", len(o.stdout.Head())+len(o.stderr.Head()))}
	if o.stdout.Cut() || o.stderr.Cut() {
		output = Finding{
			"output", false,
			fmt.Sprintf("a stream passed the limit of %d bytes, so it was cut and the code was stopped; print less",
				MaxOutput),
		}
	}
	processes := Finding{"processes", o.survivors == 0, fmt.Sprintf("%d left", o.survivors)}
	findings := []Finding{output, processes, o.workFinding()}
	if o.filesErr != nil {
		findings = append(findings, Finding{"files", false, o.filesErr.Error()})
	}
	return findings
}

func (o observations) workFinding() Finding {
	const check = "work_folder"
	switch {
	case o.closeErr != nil:
		return Finding{check, false, "the sandbox was not taken down: " + o.closeErr.Error()}
	case o.work == "" && o.survivors > 0:
		return Finding{check, false, "a process still holds it"}
	case o.work == "":
		return Finding{check, true, "it was in memory, and went with the sandbox"}
	case o.removeErr != nil || o.work.exists():
		return Finding{check, false, fmt.Sprintf("%q is still there", string(o.work))}
	}
	return Finding{check, true, "removed"}
}
