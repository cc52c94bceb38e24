package workspace

import (
	"os"
	"strings"
	"testing"
)

// testdata/v1 is a parked run in /project that changed these files, of which
// all but .envrc were applied. It is never to be written again.
const (
	v1Start   = `put a 'one\n'; put d/gone; ln -s a link`
	v1Changes = `put a 'two\n'; chmod 600 a; rm -r d; put "$(printf 'new/\377 %%')"; ln -sf new link`
)

func openV1(t *testing.T, edit string) (*rig, *Workspace, error) {
	r := newRig(t, v1Start+"; "+v1Changes)
	must(t, os.CopyFS(r.state+"/run", os.DirFS("testdata/v1")))
	r.sh(r.state+"/run", "sed -i s,/project,"+r.project+",g workspace.json; "+edit)
	w, err := Open(r.state + "/run")
	if err == nil {
		_, err = w.Diff(t.Context())
	}
	return r, w, err
}

func TestVersion1StillOpens(t *testing.T) {
	r, w, err := openV1(t, "")
	must(t, err)
	r.wantChanges(w, "added .envrc [shell]", "modified a", "deleted d/gone [shell]", "modified link", "added new/\xff %")
	r.wantConflicts(r.apply(w, Selection{Flagged: true}))
	must(t, w.Restore(t.Context()))
	equal(t, snapshot(t, r.project), snapshot(t, w.CopyDir()))
	r.wantConflicts(r.undo(w))
	equal(t, snapshot(t, newRig(t, v1Start).project), snapshot(t, r.project))
}

func TestNewerOrDamagedFormatsAreRefused(t *testing.T) {
	for edit, want := range map[string]string{
		`sed -i 's/"version":1/"version":3/' workspace.json`: "upgrade Airlock",
		`sed -i 's/"version":1/"version":3/' journal.json`:   "upgrade Airlock",
		`sed -i '1s/1/2/' 0.manifest`:                        "newer Airlock",
		`sed -i 's,"name":"a","name":"../a",' journal.json`:  "damaged",
		"truncate -s 20 workspace.json":                      "damaged",
	} {
		if _, _, err := openV1(t, edit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: %v", edit, err)
		}
	}
}
