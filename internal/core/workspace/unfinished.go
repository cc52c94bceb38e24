package workspace

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/airlock/airlock/internal/rules/risk"
)

// An unfinishedMark is a file in a git folder that tells of a command which has
// stopped half-way, and that would lose its footing if the branch moved.
type unfinishedMark struct{ verb, file string }

var unfinishedMarks = []unfinishedMark{
	{"rebase", "rebase-merge/orig-head"}, {"am", "rebase-apply/applying"}, {"rebase", "rebase-apply/next"},
	{"merge", "MERGE_HEAD"}, {"cherry-pick", "CHERRY_PICK_HEAD"}, {"revert", "REVERT_HEAD"},
}

// unfinished returns the command that a repository is in the middle of, if any, and the file that says so.
func (r repository) unfinished(files *reader, when era) (verb, file string) {
	for _, mark := range unfinishedMarks {
		if t, name, ok := r.workspace.locate(filepath.Join(r.gitDir, mark.file)); ok &&
			files.shape(t, when, name).isFile() {
			return mark.verb, mark.file
		}
	}
	return "", ""
}

func hasMarkers(data []byte) bool {
	return bytes.Contains(data, []byte("\n=======")) && bytes.Contains(data, []byte("<<<<<<< "))
}

// flagUnfinished reports each merge or the like that the run has begun and not
// finished, and flags the files that it left with conflict markers.
func (d *Diff) flagUnfinished(files *reader) {
	for _, k := range d.checkouts {
		if k.end == nil {
			continue
		}
		verb, _ := k.repo.unfinished(files, inCopy)
		if before, _ := k.repo.unfinished(files, atStart); verb == "" || verb == before {
			continue
		}
		d.Skipped = append(d.Skipped, Skip{
			join(k.repo.path(), ".git"),
			fmt.Sprintf("the run is in the middle of a git %s; finish or abort that with airlock resume", verb),
		})
		for _, c := range k.changes {
			if data, _ := c.readNew(maxTextSize); hasMarkers(data) {
				c.flag(risk.HasMarkers())
			}
		}
	}
}
