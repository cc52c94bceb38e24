package workspace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
)

const journalName = "journal.json"

// The journal holds what has been applied and not undone, and the apply or
// undo that is under way. All content that it refers to is in synced packs.
type journal struct {
	Version int `json:"version"`
	// Steps and Moves are oldest first.
	Steps   []*step      `json:"steps,omitempty"`
	Moves   []*refUpdate `json:"moves,omitempty"`
	Pending *pending     `json:"pending,omitempty"`
	// Signed gives, for a commit or tag of the run's, the one that stands for it at home.
	Signed    map[string]string `json:"signed,omitempty"`
	Worktrees []madeWorktree    `json:"worktrees,omitempty"`
}

// A step changes one place in the user's folders from Before to After.
type step struct {
	Tree   int     `json:"tree"`
	Name   rawPath `json:"name"`
	Folder bool    `json:"folder,omitempty"`
	Before entry   `json:"before,omitzero"`
	After  entry   `json:"after,omitzero"`
	// Taken is the copy's version, which differs from After after a merge. It
	// is the base for the next merge.
	Taken entry `json:"taken,omitzero"`

	// merged says that the user had edited the file, and marked that it now has conflict markers.
	merged, marked bool
	change         *Change // as in the request
	// anchor is the nearest folder above the place that exists already. The
	// new version waits there under a temporary name.
	anchor string
}

func (s *step) place() place { return place{s.Tree, string(s.Name), s.Folder} }

// A refUpdate changes one ref in the user's repository. An empty commit means that
// the ref does not exist.
type refUpdate struct {
	// Repository and Source are those of the [Branch] that was delivered.
	Repository rawPath `json:"repository"`
	Source     rawPath `json:"source"`
	GitDir     rawPath `json:"git_dir"`
	Ref        rawPath `json:"ref"`
	Before     string  `json:"before,omitempty"`
	After      string  `json:"after,omitempty"`
	// Index says that the ref is checked out, so that the index moves with it.
	Index bool `json:"index,omitempty"`
	// Message is that of an entry of the stash, which is made or dropped and never moved.
	Message string `json:"message,omitempty"`
	// Synced says that a sync has since made the moved ref a part of the start.
	Synced bool `json:"synced,omitempty"`
}

// pending is an apply or undo that may have been done in part. Each place is
// replaced in one rename, so a look at it tells whether its step was made.
type pending struct {
	// ID is in the names of the temporary files.
	ID    string       `json:"id"`
	Undo  bool         `json:"undo,omitempty"`
	Steps []*step      `json:"steps,omitempty"`
	Moves []*refUpdate `json:"moves,omitempty"`
}

func (w *Workspace) readJournal() (*journal, error) {
	path := filepath.Join(w.dir, journalName)
	log := &journal{Version: formatVersion}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return log, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, log)
	if log.Version > formatVersion {
		return nil, newerFormat(path, log.Version)
	}
	if err != nil || !log.fits(w) {
		return nil, hint.Wrap(fmt.Errorf("the record of what was applied, %q, is damaged", path),
			"move it away to apply again; undo will not be possible")
	}
	return log, nil
}

func (j *journal) fits(w *Workspace) bool {
	steps, moves := j.Steps, j.Moves
	if j.Pending != nil {
		steps, moves = slices.Concat(steps, j.Pending.Steps), slices.Concat(moves, j.Pending.Moves)
	}
	return !slices.Contains(moves, nil) && !slices.ContainsFunc(steps, func(s *step) bool {
		return s == nil || s.Tree < 0 || s.Tree >= len(w.trees) || !filepath.IsLocal(string(s.Name))
	})
}

func (w *Workspace) writeJournal(log *journal) error {
	return atomicfile.Stream(filepath.Join(w.dir, journalName), 0o600, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 64<<10) // Flush reports its errors
		fmt.Fprintf(out, `{"version":%d`, formatVersion)
		signed, err := json.Marshal(log.Signed)
		fmt.Fprintf(out, `,"signed":%s`, signed)
		err = errors.Join(err, writeList(out, "steps", log.Steps), writeList(out, "moves", log.Moves),
			writeList(out, "worktrees", log.Worktrees))
		if p := log.Pending; p != nil {
			fmt.Fprintf(out, `,"pending":{"id":%q,"undo":%t`, p.ID, p.Undo)
			err = errors.Join(err, writeList(out, "steps", p.Steps), writeList(out, "moves", p.Moves))
			fmt.Fprint(out, "}")
		}
		fmt.Fprintln(out, "}")
		return errors.Join(err, out.Flush())
	})
}

// writeList adds a field to a JSON object. Encoded whole, the steps of a large
// apply would take more memory than all the rest of it.
func writeList[T any](out *bufio.Writer, field string, items []T) error {
	fmt.Fprintf(out, `,%q:[`, field)
	encoder := json.NewEncoder(out)
	for i, item := range items {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if err := encoder.Encode(item); err != nil {
			return err
		}
	}
	return out.WriteByte(']')
}

// applied returns the newest step of each place.
func (j *journal) applied() map[place]*step {
	newest := make(map[place]*step, len(j.Steps))
	for _, s := range j.Steps {
		newest[s.place()] = s
	}
	return newest
}

// delivered returns the newest update that brought a branch home, or nil. b may be nil.
func (j *journal) delivered(b *Branch) *refUpdate {
	for _, m := range slices.Backward(j.Moves) {
		if b != nil && string(m.Repository) == b.Repository && string(m.Source) == b.Ref &&
			(m.After != "" || m.Ref == m.Source) && (b.Ref != stashRef || m.After == b.To) {
			return m
		}
	}
	return nil
}

// twin returns the object that stands at home for one of the run's.
func (j *journal) twin(id string) string { return cmp.Or(j.Signed[id], id) }

// isHome reports whether a branch has been delivered as it is now, and the
// user's repository still has its commits, or the same ones rebased.
func (j *journal) isHome(git homeGit, b *Branch) bool {
	last := j.delivered(b)
	switch {
	case last == nil || last.After != j.twin(b.To):
		return false
	case last.After == "" || last.Ref != headRef && !strings.HasPrefix(string(last.Ref), branchSpace):
		return true
	}
	holder, _ := git.ask("for-each-ref", "--count=1", "--contains", last.After)
	return holder != "" || git.hasCommits(headRef, last.After) || git.hasCommits(string(last.Ref), last.After)
}

// lastSet returns where Airlock last put a ref, or otherwise if it never has.
func (j *journal) lastSet(gitDir, ref, otherwise string) string {
	for _, m := range slices.Backward(j.Moves) {
		if string(m.GitDir) == gitDir && string(m.Ref) == ref {
			return m.After
		}
	}
	return otherwise
}

// close ends what is pending, of which only the given steps and moves were made.
func (j *journal) close(steps []*step, moves []*refUpdate) {
	if j.Pending.Undo {
		undone := map[place]bool{}
		for _, s := range steps {
			undone[s.place()] = true
		}
		j.Steps = slices.DeleteFunc(j.Steps, func(s *step) bool { return undone[s.place()] })
		j.Moves = slices.DeleteFunc(j.Moves, func(m *refUpdate) bool { return slices.ContainsFunc(moves, m.sameRef) })
	} else {
		j.Steps, j.Moves = append(j.Steps, steps...), append(j.Moves, moves...)
	}
	j.Pending = nil
}

func (m *refUpdate) sameRef(other *refUpdate) bool {
	return m.GitDir == other.GitDir && m.Ref == other.Ref && (m.Ref != stashRef ||
		m.Before+m.After == other.Before+other.After)
}
