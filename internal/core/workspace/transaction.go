package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// Setting is what apply and undo need from their surroundings.
type Setting struct {
	// Run is the run's id. It goes into the receipt and the names of branches.
	Run string
	// Ledger gets a receipt before anything is changed.
	Ledger *ledger.Ledger
}

// An Outcome says what an apply or an undo did. Its texts may quote the sandbox.
type Outcome struct {
	Files     []Result   `json:"files"`
	Commits   []Delivery `json:"commits"`
	Conflicts []Conflict `json:"conflicts"`
	// Held lists the changes that an apply left out only for their flags.
	Held []*Change `json:"held,omitempty"`
	// HeldCommits lists the branches that stay in the run for now.
	HeldCommits []Conflict `json:"held_commits,omitempty"`
	// Waiting lists uncommitted changes that are applied once the user has taken the commits beneath them.
	Waiting []*Change `json:"waiting,omitempty"`
	// Skipped lists what could not be compared, and so stays in the run.
	Skipped []Skip `json:"skipped,omitempty"`
	// Receipt is nil if there was nothing to decide.
	Receipt *ledger.Receipt `json:"receipt"`
}

// A Result is what happened to one of the user's files.
type Result struct {
	Path string `json:"path"`
	Kind Kind   `json:"change"`
	// Merged says that the user's own edits were kept beside the change.
	Merged bool `json:"merged,omitempty"`
	// MovedFrom and MovedTo name the other end of a move.
	MovedFrom string `json:"moved_from,omitempty"`
	MovedTo   string `json:"moved_to,omitempty"`
}

// A Conflict is a file or branch that was left as it is, unless it is Marked.
type Conflict struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Overlaps says that conflict markers can show both sides, and Marked that they now do.
	Overlaps bool `json:"overlaps,omitempty"`
	Marked   bool `json:"marked,omitempty"`
}

// A transaction is one apply or undo. It holds the project against all others.
type transaction struct {
	ctx       context.Context
	workspace *Workspace
	setting   Setting
	undoing   bool

	lock     *filelock.Lock
	log      *journal
	standing map[place]*step // as the apply began
	resolver resolver
	// committed says that the journal refers to the pack.
	committed bool
	tops      map[int]*folder
	outcome   *Outcome
}

func (w *Workspace) begin(ctx context.Context, setting Setting, undoing bool) (*transaction, error) {
	lock, err := filelock.Folder(w.Root).Wait(context.Background(), filelock.Exclusive)
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot open the project: %w", err),
			"if it has moved, go there and name the run")
	}
	blobs := store.At(w.dir)
	x := &transaction{
		ctx: ctx, workspace: w, setting: setting, undoing: undoing, lock: lock,
		resolver: resolver{blobs: blobs, pack: blobs.NewWriter(), masked: len(w.Masked()) > 0}, tops: map[int]*folder{},
		outcome: &Outcome{Files: []Result{}, Commits: []Delivery{}, Conflicts: []Conflict{}},
	}
	if w.outdated {
		err = w.writeRecord() // the journal may come to name a tree that the record lacks
	}
	if err == nil {
		x.log, err = w.readJournal()
	}
	if err == nil && x.log.Pending != nil {
		err = x.recover()
	}
	if err != nil {
		x.end()
		return nil, withSpaceHint(err)
	}
	return x, nil
}

func (x *transaction) end() {
	if x.committed {
		x.resolver.pack.Close()
	} else {
		_ = x.resolver.pack.Discard() // else it goes with the run
	}
	x.resolver.blobs.Close()
	for _, top := range x.tops {
		top.Close()
	}
	x.lock.Close()
	slices.SortFunc(x.outcome.Files, func(a, b Result) int { return strings.Compare(a.Path, b.Path) })
}

// userTop opens the user's folder of a tree.
func (x *transaction) userTop(index int) (*folder, error) {
	if x.tops[index] == nil {
		t := x.workspace.trees[index]
		if !t.isOriginal() {
			if err := os.MkdirAll(string(t.Source), 0o700); err != nil {
				return nil, err
			}
		}
		top, err := openTop(string(t.Source), false)
		if err != nil {
			return nil, err
		}
		top.ours = true // an earlier apply may have brought any mode
		x.tops[index] = top
	}
	return x.tops[index], nil
}

func (x *transaction) pathOf(at place) string {
	path := x.workspace.trees[at.tree].display(at.name)
	if at.folder {
		path += "/"
	}
	return path
}

func (x *transaction) conflict(at place, why error) {
	_, overlaps := errors.AsType[overlap](why)
	x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{
		Path: x.pathOf(at), Reason: reason(why), Overlaps: overlaps && !x.undoing,
	})
}

func (x *transaction) branchConflict(name string, why error) {
	x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{Path: "branch " + name, Reason: why.Error()})
}

func (x *transaction) holdBranch(b *Branch, why error) {
	x.outcome.HeldCommits = append(x.outcome.HeldCommits, Conflict{Path: b.Name(), Reason: why.Error()})
}

// report adds the steps that were made to the outcome. A folder is named only
// if nothing in it is.
func (x *transaction) report(steps []*step) {
	implied := map[place]bool{}
	for _, s := range steps {
		implied[place{s.Tree, parent(string(s.Name)), true}] = true
	}
	for _, s := range steps {
		result := Result{Path: x.pathOf(s.place()), Kind: Modified, Merged: s.merged}
		if c := s.change; c != nil && c.MovedFrom != nil {
			result.MovedFrom = c.MovedFrom.Path
		} else if c != nil && c.MovedTo != nil {
			result.MovedTo = c.MovedTo.Path
		}
		if s.marked {
			x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{
				result.Path, "it now has both versions, between markers", true, true,
			})
		}
		switch {
		case s.After.equal(s.Before):
			continue
		case s.Before.Shape == absent:
			result.Kind = Added
		case s.After.Shape == absent:
			result.Kind = Deleted
		}
		if result.Kind == Modified || !implied[s.place()] {
			x.outcome.Files = append(x.outcome.Files, result)
		}
	}
}

// sign appends the receipt for what is about to be done. tips names the
// commits that are to come or go, and flagged counts the flagged changes.
func (x *transaction) sign(steps []*step, tips []string, flagged int) error {
	conflicts := len(x.outcome.Conflicts)
	if len(steps)+len(tips)+conflicts == 0 {
		return nil
	}
	if x.setting.Ledger == nil {
		return errors.New("there is no ledger for the receipt")
	}
	h := sha256.New()
	files := 0
	for _, s := range steps {
		h.Write(appendVersion(appendVersion(appendString(nil, x.pathOf(s.place())), s.Before), s.After))
		if !s.Folder {
			files++
		}
	}
	entry := ledger.Entry{
		Kind:     "apply",
		Decision: "allow",
		Subject:  map[string]string{"changes": "sha256:" + store.Digest(h.Sum(nil)).String()},
		Context: map[string]any{
			"run": x.setting.Run, "project": x.workspace.Root,
			"files": files, "flagged": flagged, "conflicts": conflicts, "commits": append([]string{}, tips...),
		},
	}
	if x.undoing {
		entry.Kind = "undo"
	}
	if len(steps)+len(tips) == 0 {
		entry.Decision = "conflict"
	}
	receipt, err := x.setting.Ledger.Append(entry)
	if err != nil {
		return fmt.Errorf("cannot write the receipt, so nothing was changed: %w", err)
	}
	x.outcome.Receipt = &receipt
	return nil
}
