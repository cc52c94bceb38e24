package workspace

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

func FuzzReportNamesOnlyObjectsAndRefs(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add("ref " + id + " refs/heads/a \nhead refs/heads/a\ntip " + id + "\ncommit " + id + " " + id + "\n:0 100644 " + id + " " + id + " A\t\"a\\377\"\n")
	f.Add("ref --all refs/heads/a\nstash -x y\nhead --upload-pack=x\nstaged ::: \t../a\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := parseReport(text)
		for _, id := range r.tips() {
			equal(t, true, gitfile.IsObjectName(id))
		}
		for ref := range r.Refs {
			equal(t, true, gitfile.IsRefName(string(ref)))
		}
		equal(t, true, r.Head == headRef || gitfile.IsRefName(string(r.Head)))
		for _, c := range r.history(r.tips()...) {
			for e := range edits(append(c.Edits, r.Staged...)) {
				equal(t, true, filepath.IsLocal(e.name) && gitfile.IsObjectName(e.id))
			}
		}
	})
}
