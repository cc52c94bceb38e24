// Package patch seals, reads and applies a patch without running git on it.
//
// A patch is hostile. What this package takes, git apply must read the same
// way, so whatever could be read in two ways is refused.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/risk"
)

// A Patch shares no memory with the bytes that it was read from, and never changes.
type Patch []File

// A File is the change to one file.
type File struct{ diff *gitdiff.File }

// Old is the file's path before the change, or empty if it is new.
func (f File) Old() string { return f.diff.OldName }

// New is the file's path after the change, or empty if it is deleted.
func (f File) New() string { return f.diff.NewName }

// Touched lists the paths that are written or removed.
func (f File) Touched() []string {
	if f.diff.IsCopy {
		return []string{f.New()}
	}
	return slices.DeleteFunc(slices.Compact([]string{f.Old(), f.New()}), func(name string) bool { return name == "" })
}

// OnlyAdds reports whether all that the file held is still there afterwards.
func (f File) OnlyAdds() bool {
	removes := func(hunk *gitdiff.TextFragment) bool { return hunk.LinesDeleted > 0 }
	return f.diff.IsNew || f.Old() == f.New() && !f.diff.IsBinary && !slices.ContainsFunc(f.diff.TextFragments, removes)
}

// Added returns the lines that the change adds.
func (f File) Added() string {
	var added strings.Builder
	for _, hunk := range f.diff.TextFragments {
		for _, line := range hunk.Lines {
			if line.Op == gitdiff.OpAdd {
				added.WriteString(line.Line)
			}
		}
	}
	if f.diff.BinaryFragment != nil {
		added.Write(f.diff.BinaryFragment.Data)
	}
	return added.String()
}

// Parse reads a git or unified diff. Its errors say why the patch is unfit.
func Parse(data []byte) (Patch, error) { return parse(data, false) }

// ParseBare reads a patch as git apply -p0 does: its paths have no a/ and b/.
func ParseBare(data []byte) (Patch, error) { return parse(data, true) }

func parse(data []byte, bare bool) (Patch, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	}
	text := undoEditor(data)
	if bare {
		text = addFirstFolders(text)
	}
	seen := survey(text)
	if seen.binaryBytes > maxBinary {
		return nil, fmt.Errorf("it holds more than %d KiB of binary data", maxBinary>>10)
	}
	diffs, _, err := gitdiff.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("it is malformed: %s", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	switch {
	case len(diffs) == 0 && strings.Contains(text, "\x1b["):
		return nil, errors.New("it holds a terminal's colour codes; make it again with --color=never")
	case len(diffs) == 0:
		return nil, errors.New("it changes nothing, or is not what git diff or diff -u writes")
	case len(diffs) > maxFiles:
		return nil, fmt.Errorf("it touches more than %d files", maxFiles)
	case seen.gitHeaders != 0 && seen.gitHeaders != len(diffs):
		return nil, errors.New("it mixes git's headers with plain ones")
	}
	p := make(Patch, len(diffs))
	for i, diff := range diffs {
		if seen.gitHeaders == 0 && !bare {
			diff.OldName, diff.NewName = dropFirstFolder(diff.OldName), dropFirstFolder(diff.NewName)
		}
		p[i] = File{diff}
		if err := p[i].settle(); err != nil {
			return nil, err
		}
		seen.hunks -= len(diff.TextFragments)
	}
	if seen.hunks != 0 {
		return nil, errors.New("it is malformed: a line that starts with @@ begins no hunk")
	}
	return p, p.checkRepeats()
}

// checkRepeats refuses a path that is changed twice, since git's result then
// depends on the order in which it removes and writes. The exceptions are
// edits in a row, and a deletion that makes room for a new file or link.
func (p Patch) checkRepeats() error {
	last := map[string]File{}
	for _, f := range p {
		for _, name := range f.Touched() {
			before, again := last[name]
			edits := again && (before.Old() == before.New() || before.diff.IsNew) && f.Old() == f.New()
			if again && !edits && (!before.diff.IsDelete || !f.diff.IsNew) {
				return fmt.Errorf("it changes %q more than once; make one diff of the whole change", name)
			}
			last[name] = f
		}
	}
	return nil
}

// undoEditor takes off a byte order mark and the carriage returns of a patch
// whose own headers have them. In any other patch they belong to the files.
func undoEditor(data []byte) string {
	data = textfile.Decode(data)
	for line := range bytes.Lines(data) {
		if bytes.HasPrefix(line, []byte("diff --git ")) || bytes.HasPrefix(line, []byte("+++ ")) {
			if bytes.HasSuffix(line, []byte("\r\n")) {
				data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
			}
			break
		}
	}
	return strings.TrimSuffix(string(data), "\n") + "\n"
}

type census struct{ gitHeaders, hunks, binaryBytes int }

// survey counts what a reader could take for a change, so that none is passed
// over as a comment. No line inside a hunk starts in any of these ways.
func survey(text string) (seen census) {
	inBinary := false
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			seen.gitHeaders, inBinary = seen.gitHeaders+1, false
		case strings.HasPrefix(line, "@@ -"):
			seen.hunks++
		case inBinary || strings.HasPrefix(line, "GIT binary patch"):
			seen.binaryBytes, inBinary = seen.binaryBytes+len(line), true
		}
	}
	return seen
}

// dropFirstFolder is git's -p1. An absolute path stays, to be refused.
func dropFirstFolder(name string) string {
	if first, rest, ok := strings.Cut(name, "/"); ok && first != "" && first != ".." {
		return rest
	}
	return name
}

// settle leaves a file only the names that it has, and checks them.
func (f File) settle() error {
	d := f.diff
	if d.IsNew {
		d.OldName = ""
	}
	if d.IsDelete {
		d.NewName = ""
	}
	for _, name := range []string{d.OldName, d.NewName} {
		switch {
		case name == "":
		case !filepath.IsLocal(name):
			return fmt.Errorf("its path %q leaves the tree", name)
		case path.Clean(name) != name || name == "." || len(name) > maxPath || strings.Contains(name, "\x00"):
			return fmt.Errorf("its path %.200q is not a plain one", name)
		case slices.Contains(strings.Split(risk.Fold(name), "/"), ".git"):
			return fmt.Errorf("its path %q is in git's own folder", name)
		}
	}
	moves := d.OldName != d.NewName && !d.IsNew && !d.IsDelete
	switch {
	case d.OldName == "" && !d.IsNew || d.NewName == "" && !d.IsDelete || d.IsNew && d.IsDelete,
		moves != (d.IsRename || d.IsCopy), d.IsRename && d.IsCopy:
		return fmt.Errorf("the headers for %q contradict each other", d.OldName+" "+d.NewName)
	case d.IsBinary && d.BinaryFragment == nil:
		return fmt.Errorf("it lacks the data of the binary file %q, which git diff --binary includes", f.Touched()[0])
	}
	return nil
}
