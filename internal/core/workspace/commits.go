package workspace

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/rules/risk"
)

// A Delivery says where a branch's commits went, or that undo took them back.
type Delivery struct {
	// Repository is the path of a submodule, or empty.
	Repository string `json:"repository,omitempty"`
	// Branch is the branch in the user's repository that moved.
	Branch string `json:"branch"`
	// From and To are empty if the branch was made or removed.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Commits counts those that were made inside.
	Commits int `json:"commits,omitempty"`
	// Why is set if the user's own branch could not be fast-forwarded.
	Why string `json:"not_forwarded,omitempty"`
	// Command is a shell command that brings the commits into the user's work tree.
	Command string `json:"command,omitempty"`
	// Flagged names files in the commits that could run on the user's machine, and that were not applied.
	Flagged []string `json:"flagged,omitempty"`

	ref   string
	order int
}

// Kind says in a word what has moved.
func (d Delivery) Kind() string {
	switch {
	case strings.HasPrefix(d.ref, branchSpace):
		return "branch"
	case strings.HasPrefix(d.ref, tagSpace):
		return "tag"
	}
	return "ref"
}

// Describe says what happened to the branch, for a person.
func (d Delivery) Describe() string {
	text := "removed"
	switch {
	case d.Commits == 1:
		text = fmt.Sprintf("1 new commit, now at %.10s", d.To)
	case d.Commits > 1:
		text = fmt.Sprintf("%d new commits, now at %.10s", d.Commits, d.To)
	case d.To != "":
		text = fmt.Sprintf("now at %.10s", d.To)
	}
	if d.Repository != "" {
		text = "in " + d.Repository + ", " + text
	}
	if d.Why != "" {
		text += "; your own branch was not moved, because " + d.Why
	}
	if len(d.Flagged) > 0 {
		text += "; it changes files that could run on your machine: " + strings.Join(d.Flagged, ", ")
	}
	return text
}

func (m *refUpdate) delivery() Delivery {
	return Delivery{
		Repository: string(m.Repository), Branch: shortRef(string(m.Ref)), From: m.Before, To: m.After,
		ref: string(m.Ref),
	}
}

// deliver brings a branch home: onto the user's own if that is safe, and else
// under a name that is free.
func (d *Diff) deliver(x *transaction, a *arrival, choice Choice) error {
	if a.forward != nil {
		begun, err := d.checkCommitted(x, a, choice.Flagged)
		switch {
		case err == nil:
			return x.fastForward(a)
		case !isRefusal(err):
			return err
		case begun && !a.unasked: // on a branch too, the commits would be there twice
			x.holdBranch(a.Branch, err)
			return nil
		}
		a.why = err
	}
	named := choice.BranchName != "" && a.Branch == choice.named()
	if a.unasked || a.Applied && !named && len(x.outcome.Waiting) == 0 {
		return nil
	}
	m, err := x.place(a, choice.BranchName, named)
	if err != nil {
		return err
	}
	if !a.Applied || m.Before != m.After {
		if err := x.updateRef(m); err != nil {
			return err
		}
	}
	delivery := a.delivery(m)
	if a.why != nil {
		delivery.Why = a.why.Error()
	}
	if delivery.Flagged, err = a.flaggedFiles(); err != nil {
		return err
	}
	if delivery.Command, err = x.command(a, m); err != nil {
		return err
	}
	if delivery.Command != "" && a.checkout.branch == a.Branch {
		delivery.order = 1
	}
	x.outcome.Commits = append(x.outcome.Commits, delivery)
	return nil
}

func (x *transaction) fastForward(a *arrival) error {
	earlier := x.log.delivered(a.Branch)
	a.forward.After = x.log.twin(a.To)
	if err := x.updateRef(a.forward); err != nil {
		return err
	}
	x.outcome.Commits = append(x.outcome.Commits, a.delivery(a.forward))
	if earlier != nil && strings.HasPrefix(string(earlier.Ref), branchSpace+x.sidePrefix()) {
		if err := x.updateRef(a.update(string(earlier.Ref), earlier.After, "")); !isRefusal(err) { // else the user has taken it over
			return err
		}
	}
	return nil
}

func (a *arrival) delivery(m *refUpdate) Delivery {
	delivery := m.delivery()
	if a.To != "" && a.Ref != stashRef {
		known := a.checkout.start.tips()
		if own, _ := a.git.tip(a.Ref); own != m.After {
			known = append(known, own)
		}
		if m.Before != m.After {
			known = append(known, m.Before)
		}
		known = slices.DeleteFunc(known, func(id string) bool { return id == "" })
		count, _ := a.git.run(bytes.NewReader(revisions([]string{m.After}, known)), "rev-list", "--count",
			"--ignore-missing", "--stdin")
		delivery.Commits, _ = strconv.Atoi(count) // it is only for the message
	}
	return delivery
}

// flaggedFiles names the first few files in the commits that earn a flag.
func (a *arrival) flaggedFiles() (names []string, err error) {
	if a.To == "" || a.Ref == stashRef {
		return nil, nil
	}
	list, err := a.git.written(revisions([]string{a.To}, a.checkout.start.tips()))
	for _, e := range list {
		if len(risk.OfPath(e.name, e.mode == linkMode)) > 0 && !slices.Contains(names, e.name) &&
			len(names) < maxNamed {
			names = append(names, e.name)
		}
	}
	return names, err
}
