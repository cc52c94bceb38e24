package workspace

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// maskObjects adds stand-ins for git's objects that hold secrets which were staged
// or stashed, and never committed. common is the git folder that has the objects.
func (m *masker) maskObjects(common string, rewrite map[string]func([]byte) []byte) error {
	loose := func(id string) string { return filepath.Join(common, "objects", id[:2], id[2:]) }
	return m.git.eachBlob(m.uncommitted(common, loose), func(e treeEdit, text string) error {
		if !secrets.IsFile(e.name, func() string { return string(textfile.Clean([]byte(text))) }) {
			return nil
		}
		masked := m.mask(e.name, []byte(text))
		if kind, _ := m.git.run(nil, "cat-file", "-t", e.id); string(masked) == text || kind != "blob" {
			return nil
		}
		if !exists(loose(e.id)) {
			return hint.Wrap(fmt.Errorf("git's stash or index has the secrets of %q in a pack, where they "+
				"cannot be masked", e.name),
				"drop that stash or unstage the file, and run git gc --prune=now; or go on with --secrets keep")
		}
		var object bytes.Buffer
		w := zlib.NewWriter(&object)
		fmt.Fprintf(w, "blob %d\x00%s", len(masked), masked)
		rewrite[loose(e.id)] = func([]byte) []byte { return object.Bytes() }
		return w.Close()
	})
}

// uncommitted lists the objects outside the history that are named like secrets.
// It asks git only if there is a stash, or such a file at the project's root.
// What git cannot read here, it cannot read inside either.
func (m *masker) uncommitted(common string, loose func(id string) string) (found []treeEdit) {
	add := func(id, name string) {
		if sensitive.InProject(name) != nil && secrets.IsOwn(name) && m.committed()[name] != id {
			found = append(found, treeEdit{name: name, id: id})
		}
	}
	if exists(common+"/logs/"+stashRef) || exists(common+"/reftable") {
		stashes, _ := m.git.run(nil, "rev-list", "--walk-reflogs", "--ignore-missing", stashRef)
		listed, _ := m.git.run(strings.NewReader(stashes), "rev-list", "--objects", "--stdin", "--not",
			"--branches", "--remotes")
		for line := range strings.SplitSeq(listed, "\n") {
			id, name, _ := strings.Cut(line, " ")
			add(id, name)
		}
	}
	entries, _ := os.ReadDir(m.git.work)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return sensitive.InProject(e.Name()) == nil })
	if len(entries) == 0 || !exists(common) {
		return found
	}
	staged, _ := m.git.run(nil, "ls-files", "-z", "--stage")
	for line := range strings.SplitSeq(staged, "\x00") {
		if facts, name, ok := strings.Cut(line, "\t"); ok && !strings.HasPrefix(facts, "160000") {
			add(strings.Fields(facts)[1], name)
		}
	}
	for _, e := range entries { // a file that was staged once has left its object behind
		data := readSmall(filepath.Join(m.git.work, e.Name()))
		for _, size := range []int{20, 32} {
			id, err := blobName(bytes.NewReader(data), int64(len(data)), size)
			if err == nil && exists(loose(id)) && m.committed()[e.Name()] == "" {
				add(id, e.Name())
			}
		}
	}
	return found
}
