package workspace

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/internal/testenv"
)

// seeded checks a property from a fixed seed, unless -rapid.seed names another.
func seeded(t *testing.T, property func(*rapid.T, *rig)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "20260101"))
	}
	must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, func(rt *rapid.T) {
		dir := tempDir(t, fastFolder())
		defer func() { must(t, Remove(dir)) }()
		property(rt, newRigIn(rapidTB{t, rt}, dir, ""))
	})
}

// A rapidTB sends a rig's failures to rapid, which then shrinks the case.
type rapidTB struct {
	testing.TB
	rt *rapid.T
}

func (r rapidTB) Fatal(args ...any)                 { r.rt.Helper(); r.rt.Fatal(args...) }
func (r rapidTB) Fatalf(format string, args ...any) { r.rt.Helper(); r.rt.Fatalf(format, args...) }

// An edit is one thing that a program does to a tree. Names come from a small
// set so that edits meet, and one that the tree does not allow does nothing.
type edit struct {
	Verb, Name, Other, Content string
	Mode                       fs.FileMode
}

func (e edit) GoString() string {
	return fmt.Sprintf("%s %q (%q, %.20q, %o)", e.Verb, e.Name, e.Other, e.Content, uint32(e.Mode))
}

var (
	baseNames = []string{"a", "b", "A", "d", "sp ace", "new\nline", "-rf", "caf\u00e9", "cafe\u0301", "\xff\xfe", "Makefile", "~", `q"\*`}
	anyName   = rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(baseNames), 1, 3).Draw(t, "parts"), "/")
	})
	anyContent = rapid.OneOf(
		rapid.StringMatching(`([abc]{0,2}(\n|\r\n)){0,12}x?`),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 40), func(b []byte) string { return string(b) }),
		rapid.Map(rapid.IntRange(0, 3), func(n int) string { return strings.Repeat("\x00", n<<17) + "end"[:n] }),
	)
)

// drawEdits makes random edits in a folder, and returns them.
func (r *rig) drawEdits(t *rapid.T, dir string, verbs ...string) []edit {
	var edits []edit
	for range rapid.IntRange(1, 14).Draw(t, "edits") {
		name := anyName
		if there := slices.Sorted(maps.Keys(snapshot(r, dir))); len(there) > 0 {
			name = rapid.OneOf(rapid.SampledFrom(there), anyName)
		}
		e := rapid.Custom(func(t *rapid.T) edit {
			return edit{
				rapid.SampledFrom(verbs).Draw(t, ""), name.Draw(t, ""), name.Draw(t, ""), anyContent.Draw(t, ""),
				rapid.SampledFrom([]fs.FileMode{0o644, 0o600, 0o755, 0o444, 0o664, 0o711}).Draw(t, ""),
			}
		}).Draw(t, "edit")
		e.make(dir)
		edits = append(edits, e)
	}
	return edits
}

var (
	building = []string{"write", "write", "write", "chmod", "link", "mkdir"}
	editing  = []string{"write", "append", "forge", "chmod", "link", "mkdir", "remove", "rename"}
)

func (e edit) make(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		panic(err)
	}
	defer root.Close()
	info, _ := root.Lstat(e.Name)
	old, _ := root.ReadFile(e.Name)
	_ = root.MkdirAll(filepath.Dir(e.Name), 0o755)
	switch {
	case e.Verb == "append":
		_ = root.WriteFile(e.Name, append(old, e.Content...), 0o644)
	case e.Verb == "forge" && len(old) > 0: // other bytes, with the same size and time
		old[0]++
		_ = root.WriteFile(e.Name, old, 0o644)
		_ = root.Chtimes(e.Name, time.Time{}, info.ModTime())
	case e.Verb == "chmod" && info != nil && info.IsDir():
		_ = root.Chmod(e.Name, e.Mode|0o700)
	case e.Verb == "chmod" && info != nil && info.Mode().IsRegular():
		_ = root.Chmod(e.Name, e.Mode)
	case e.Verb == "rename":
		_ = root.Rename(e.Name, e.Other)
	default:
		switch _ = root.RemoveAll(e.Name); e.Verb {
		case "write":
			_ = root.WriteFile(e.Name, []byte(e.Content), e.Mode)
		case "link":
			_ = root.Symlink(e.Other, e.Name)
		case "mkdir":
			_ = root.Mkdir(e.Name, e.Mode|0o700)
		}
	}
}

// twin returns a second project that the same edits have built.
func (r *rig) twin(edits []edit) string {
	dir := r.project + "-twin"
	must(r, os.MkdirAll(dir, 0o755))
	for _, e := range edits {
		e.make(dir)
	}
	return dir
}

func TestApplyEqualsDirectEditsAndUndoRestores(t *testing.T) {
	seeded(t, func(rt *rapid.T, r *rig) {
		r.twin(r.drawEdits(rt, r.project, building...))
		before := snapshot(r, r.project)
		w := r.run("")
		for range rapid.IntRange(1, 3).Draw(rt, "sessions") {
			must(r, w.Restore(t.Context()))
			direct := r.twin(r.drawEdits(rt, w.CopyDir(), editing...))
			equal(r, snapshot(r, direct), snapshot(r, w.CopyDir()))
			if listed := lines(r.diff(w)); rapid.Bool().Draw(rt, "park") {
				r.park(w)
				equal(r, listed, lines(r.diff(w)))
			}
			r.wantConflicts(r.apply(w, Selection{Flagged: true}))
			equal(r, snapshot(r, direct), snapshot(r, r.project))
			equal(r, false, r.diff(w).Unapplied())
			equal(r, 0, len(r.apply(w, Selection{Flagged: true}).Files))
			// The next run repairs whatever copy it was handed.
			equal(r, snapshot(r, direct), snapshot(r, r.run("").CopyDir()))
		}
		r.wantConflicts(r.undo(w))
		equal(r, before, snapshot(r, r.project))
	})
}

// Whatever the user does meanwhile and whatever part is applied, undo brings
// back exactly what the user had.
func TestUndoRestoresAfterAnyPartAndAnyMerge(t *testing.T) {
	seeded(t, func(rt *rapid.T, r *rig) {
		r.drawEdits(rt, r.project, building...)
		start := snapshot(r, r.project)
		w := r.run("")
		r.drawEdits(rt, w.CopyDir(), editing...)
		r.drawEdits(rt, r.project, editing...)
		yours := snapshot(r, r.project)
		d := r.diff(w)
		part := slices.DeleteFunc(slices.Clone(d.Files), func(*Change) bool { return rapid.IntRange(0, 3).Draw(rt, "skip") == 3 })
		outcome, err := d.Apply(t.Context(), Choice{Changes: part}, r.setting())
		must(r, err)

		after := snapshot(r, r.project)
		for name, version := range yours {
			_, content, _ := strings.Cut(version, " ")
			_, oldContent, _ := strings.Cut(start[name], " ")
			_, newContent, _ := strings.Cut(after[name], " ")
			merged := slices.ContainsFunc(outcome.Files, func(f Result) bool { return f.Merged && strings.TrimPrefix(f.Path, "./") == name })
			if version[0] != 'd' && content != oldContent && content != newContent && !merged {
				r.Fatalf("the user's %q was overwritten: %q became %q", name, version, after[name])
			}
		}
		r.wantConflicts(r.undo(w))
		equal(r, yours, snapshot(r, r.project))
	})
}

func TestGitApplyTakesEveryPatch(t *testing.T) {
	testenv.Tool(t, "git")
	// A patch holds files and links, and of a mode only the executable bit.
	asGitSees := func(r *rig, dir string) map[string]string {
		all := map[string]string{}
		for name, version := range snapshot(r, dir) {
			if mode, content, _ := strings.Cut(version, " "); mode[0] != 'd' {
				all[name] = fmt.Sprint(mode[0], mode[3], content)
			}
		}
		return all
	}
	seeded(t, func(rt *rapid.T, r *rig) {
		r.drawEdits(rt, r.project, building...)
		for name := range snapshot(r, r.project) { // git cannot put a folder in place of a link to itself
			if _, err := os.Stat(filepath.Join(r.project, name)); errors.Is(err, syscall.ELOOP) {
				must(r, os.Remove(filepath.Join(r.project, name)))
			}
		}
		w := r.run("")
		r.drawEdits(rt, w.CopyDir(), editing...)
		r.sh(r.project, "find . -mindepth 1 -type d -empty -delete")
		d := r.diff(w)
		var patch bytes.Buffer
		must(r, d.WritePatch(&patch, d.Files))
		must(r, os.WriteFile(r.project+".patch", patch.Bytes(), 0o600))
		r.sh(r.project, "git apply --allow-empty ../project.patch")
		equal(r, asGitSees(r, w.CopyDir()), asGitSees(r, r.project))
	})
}
