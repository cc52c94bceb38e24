package workspace

import (
	"path/filepath"
	"testing"
)

func TestUsersEditsAreMergedOrLeftAlone(t *testing.T) {
	for _, c := range []struct{ name, inside, meanwhile, direct, conflict string }{
		{name: "other lines", inside: "sed -i s/^2$/two/ f", meanwhile: "sed -i s/^9$/nine/ f", direct: "sed -i s/^2$/two/ f"},
		{name: "the same edit", inside: "put f new", meanwhile: "put f new"},
		{name: "mode and content", inside: "put f new", meanwhile: "chmod 600 f", direct: "put f new"},
		{name: "both delete", inside: "rm f", meanwhile: "rm f"},
		{name: "a file in a removed folder", inside: "rm -r d", meanwhile: "put d/mine", direct: "rm d/in"},
		{name: "a removed folder", inside: "put d/new", meanwhile: "rm -r d", direct: "put d/new"},
		{name: "same line", inside: "sed -i s/^2$/a/ f", meanwhile: "sed -i s/^2$/b/ f", conflict: "f: you have changed the same lines since, near line 2"},
		{name: "forged time", inside: "sed -i s/^2$/a/ f", meanwhile: "cp -p f ../t; sed -i s/^2$/b/ f; touch -r ../t f", conflict: "f: you have changed the same"},
		{name: "binary", inside: `put f '\0a'`, meanwhile: "echo >> f", conflict: "f: you have changed it since, and it is binary"},
		{name: "edited and deleted", inside: "rm f", meanwhile: "echo >> f", conflict: "f: you have changed it since, and this would delete"},
		{name: "deleted and edited", inside: "echo >> f", meanwhile: "rm f", conflict: "f: you have deleted it"},
		{name: "both add", inside: "put n a", meanwhile: "put n b", conflict: "n: you have made a different file"},
		{name: "two modes", inside: "chmod 600 f", meanwhile: "chmod 640 f", conflict: "f: you have changed its mode"},
		{name: "a folder in the way", inside: "put n", meanwhile: "put n/mine", conflict: "n: something of another type"},
	} {
		t.Run(c.name, func(t *testing.T) {
			const start = "seq 10 > f; put d/in"
			r := newRigIn(t, tempDir(t, fastFolder()), start)
			w := r.run(c.inside + "; put other")
			r.sh(r.project, c.meanwhile)
			yours := snapshot(t, r.project)
			if outcome := r.apply(w, Selection{}); c.conflict == "" {
				r.wantConflicts(outcome)
			} else {
				r.wantConflicts(outcome, c.conflict)
			}
			direct := r.twin(nil)
			r.sh(direct, start+"\n"+c.meanwhile+"\n"+c.direct+"\nput other")
			equal(t, snapshot(t, direct), snapshot(t, r.project))
			equal(t, c.conflict != "", r.diff(w).Unapplied())
			r.wantConflicts(r.undo(w))
			equal(t, yours, snapshot(t, r.project))
		})
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	r := newRig(t, "seq 9 > merged; put clashes")
	w := r.run("sed -i s/2/two/ merged; put clashes run; put new/file; put new/edited")
	r.apply(w, Selection{})
	r.sh(r.project, "sed -i s/8/eight/ merged; put clashes mine; put new/edited mine")
	r.wantConflicts(r.undo(w), "new/edited: you have changed it", "clashes: you have changed the same")
	equal(t, "1 2 3 4 5 6 7 eight 9 minemine edited\n", r.sh(r.project, "echo $(cat merged clashes new/edited) $(ls new)"))
}

func TestApplyAfterResumeFollowsTheCopy(t *testing.T) {
	for _, sessions := range [][]string{
		{"put new/f", "chmod 700 new"},
		{"rm -r d", "mkdir d"},
		{"put new/f", "rm -r new; put new"},
		{"put d/in changed", "put d/in"},
	} {
		r := newRigIn(t, tempDir(t, fastFolder()), "put d/in")
		before, w := snapshot(t, r.project), r.run("")
		for _, script := range sessions {
			r.sh(w.CopyDir(), script)
			r.wantConflicts(r.apply(w, Selection{}))
			equal(t, snapshot(t, w.CopyDir()), snapshot(t, r.project))
		}
		r.wantConflicts(r.undo(w))
		equal(t, before, snapshot(t, r.project))
	}
}

func TestApplyAndUndoFollowNoLink(t *testing.T) {
	r := newRig(t, "put d/edited; put d/removed; put f; put hard; ln hard ../hard; put ../outside/edited; put ../outside/removed; ln -s ../outside mine")
	outside := filepath.Join(r.project, "../outside")
	sentinel := snapshot(t, outside)
	w := r.run("put d/edited run; put d/new; rm d/removed; put f run; put hard run; rm mine; put mine/edited run")

	r.sh(r.project, "mv d ../d; ln -s ../outside d; mv f ../f; ln -s ../outside/edited f")
	const link = `: "d" is a link`
	r.wantConflicts(r.apply(w, Selection{}), "d/removed"+link, "d/edited"+link, "d/new"+link, "f: you have changed it since, and links")
	equal(t, sentinel, snapshot(t, outside))
	equal(t, "x\n", read(t, r.project, "../hard"))

	r.sh(r.project, "rm d f; mv ../d ../f .")
	r.wantConflicts(r.apply(w, Selection{}))
	r.sh(r.project, "rm -r ../outside; mv d ../outside; ln -s ../outside d")
	sentinel = snapshot(t, outside)
	r.wantConflicts(r.undo(w), "d/new"+link, "d/edited"+link, "d/removed"+link)
	equal(t, sentinel, snapshot(t, outside))
}

func TestSetUserIDNeverLeaves(t *testing.T) {
	r := newRig(t, "put old; chmod 4755 old")
	r.apply(r.run("put old changed; put new; chmod 6755 new old"), Selection{Flagged: true})
	equal(t, "755\n755\n", r.sh(r.project, "stat -c %a new old"))
}

func TestNothingIsAppliedWithoutAReceipt(t *testing.T) {
	r := newRig(t, "put a")
	before, d, setting := snapshot(t, r.project), r.diff(r.run("put a changed")), r.setting()
	r.sh(r.state, "rm -rf ledger; put ledger")
	if _, err := d.Apply(t.Context(), Choice{Changes: d.Files}, setting); err == nil {
		t.Error("the apply succeeded")
	}
	equal(t, before, snapshot(t, r.project))
}
