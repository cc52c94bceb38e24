package workspace

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/rules/secrets"
)

// checkSecrets refuses commits of which any holds a secret that no diff shows.
// A stash is never pushed.
func (d *Diff) checkSecrets(a *arrival) error {
	if a.To == "" {
		return clash("the run deleted it (--flagged deletes yours)")
	}
	if a.Ref == stashRef {
		return nil
	}
	k := a.checkout
	list, err := a.git.written(revisions([]string{a.To}, k.start.tips()), "--not", "--branches", "--remotes")
	if err != nil {
		return err
	}
	shown := map[string]*Change{}
	for _, c := range k.changes {
		shown[c.name] = c
	}
	values := d.workspace.secretValues(a.git.ctx)
	return a.git.eachBlob(list, func(e treeEdit, text string) error {
		name := join(k.repo.name, e.name)
		isFile := e.oldMode == "" && secrets.IsFile(name, func() string { return text })
		holds := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
		if !isFile && !holds {
			if c := shown[name]; !secrets.HoldsCredential(text) || c != nil && !c.ignored && c.isVersion(e) {
				return nil
			}
		}
		if e.oldMode != "" && !holds {
			if old, _ := a.git.output(nil, maxControlSize, "cat-file", "blob",
				e.oldID); secrets.HoldsCredential(string(old)) {
				return nil // it was there before, or an earlier commit is refused for it
			}
		}
		return clash(fmt.Sprintf("a commit holds %q, which looks like a secret or has one in it (--flagged takes it)", name))
	})
}

// eachBlob calls use with the content of each version, which is empty for a large one.
func (g homeGit) eachBlob(list []treeEdit, use func(treeEdit, string) error) error {
	for chunk := range slices.Chunk(list, blobsAtOnce) {
		var ids []string
		for _, e := range chunk {
			ids = append(ids, e.id)
		}
		sizes, err := g.run(bytes.NewReader(revisions(ids, nil)), "cat-file",
			"--batch-check=%(objectname) %(objectsize)")
		if err != nil {
			return err
		}
		small := map[string]int{}
		for line := range strings.SplitSeq(sizes, "\n") {
			id, number, _ := strings.Cut(line, " ")
			if size, err := strconv.Atoi(number); err == nil && size <= maxControlSize {
				small[id] = size
			}
		}
		ids = slices.DeleteFunc(ids, func(id string) bool { return small[id] == 0 })
		rest, err := g.output(bytes.NewReader(revisions(ids, nil)), 2*blobsAtOnce*maxControlSize, "cat-file",
			"--batch=")
		if err != nil {
			return err
		}
		for _, e := range chunk {
			var text []byte
			if size := small[e.id]; size > 0 && len(rest) >= size+2 { // with a line end before and after
				text, rest = rest[1:1+size], rest[size+2:]
			}
			if err := use(e, string(text)); err != nil {
				return err
			}
		}
	}
	return nil
}
