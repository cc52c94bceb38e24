package workspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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
	return text
}

func (m *move) delivery() Delivery {
	return Delivery{Repository: string(m.Repository), Branch: strings.TrimPrefix(string(m.Ref), branchSpace), From: m.Before, To: m.After}
}

// deliver brings a branch home: onto the user's own if that is safe, and else
// onto airlock/RUN/NAME.
func (d *Diff) deliver(x *transaction, b *Branch, flagged bool) error {
	err := d.tryToDeliver(x, b, flagged)
	if isRefusal(err) {
		x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{"branch " + b.Name(), err.Error()})
		return nil
	}
	return err
}

func (d *Diff) tryToDeliver(x *transaction, b *Branch, flagged bool) error {
	git := x.git(b.Repository, b.repo.gitDir)
	if err := x.fetch(git, b); err != nil {
		return err
	}
	count, err := git.run(nil, append([]string{"rev-list", "--count", "--ignore-missing", b.To, "--not"}, x.knownTips(b)...)...)
	if err != nil {
		return err
	}
	m := x.moveOf(b, x.sideRef(b), "")
	side := *m
	var why error
	if b.checkedOut {
		forward := x.moveOf(b, b.Ref, b.From)
		forward.Index = true
		if why = d.checkForward(x, git, forward, flagged); why == nil {
			m = forward
		} else if !isRefusal(why) {
			return why
		}
	}
	if m.Before != m.After {
		if err := x.makeMove(m); err != nil {
			return err
		}
	}
	delivery := m.delivery()
	delivery.Commits, _ = strconv.Atoi(count) // git prints a number
	if why != nil {
		delivery.Why = why.Error()
	}
	x.outcome.Commits = append(x.outcome.Commits, delivery)
	if side.After = ""; m.Index && side.Before != "" {
		if err := x.makeMove(&side); !isRefusal(err) { // else the user has taken it over
			return err
		}
	}
	return nil
}

func (x *transaction) sideRef(b *Branch) string {
	name := strings.TrimPrefix(strings.TrimPrefix(b.Ref, branchSpace), "refs/")
	if b.Ref == headRef {
		name = "detached"
	}
	return branchSpace + "airlock/" + x.setting.Run + "/" + name
}

// moveOf returns the move of a ref to a branch's tip, from where Airlock last
// put it or else from start.
func (x *transaction) moveOf(b *Branch, ref, start string) *move {
	return &move{
		Repository: rawPath(b.Repository), Source: rawPath(b.Ref), GitDir: rawPath(b.repo.gitDir),
		Ref: rawPath(ref), Before: x.log.lastSet(b.repo.gitDir, ref, start), After: b.To,
	}
}

// makeMove moves a ref, if it is still where the move starts.
func (x *transaction) makeMove(m *move) error {
	git := x.git(string(m.Repository), string(m.GitDir))
	current, err := git.current()
	if err != nil {
		return err
	}
	tip, err := git.tip(string(m.Ref))
	if err != nil {
		return err
	}
	switch isCurrent := current == string(m.Ref); {
	case tip == m.After: // only the journal is behind
	case tip != m.Before:
		return clash("you have moved the branch since")
	case isCurrent && !m.Index:
		return clash("you have the branch checked out")
	case !isCurrent && m.Ref == headRef:
		return clash("you have checked out a branch since")
	default:
		m.Index = isCurrent
	}
	if err := x.intend(nil, []*move{m}); err != nil {
		return err
	}
	if tip != m.After {
		err = moveRef(git, m, "airlock: run "+x.setting.Run)
	}
	if err != nil {
		return firstError(x.recover(), err)
	}
	return x.conclude(nil, []*move{m})
}

func moveRef(git homeGit, m *move, message string) error {
	if m.Index {
		if err := git.moveIndex(m.Before, m.After); err != nil {
			return err
		}
		checkpoint()
	}
	args := []string{string(m.Ref), m.After, m.Before}
	if m.After == "" {
		args = []string{"-d", string(m.Ref), m.Before}
	}
	_, err := git.run(nil, append([]string{"update-ref", "--no-deref", "-m", message}, args...)...)
	return err
}

// settleMove reports whether a move that was cut short was made. If it was
// not, the index goes back too.
func (x *transaction) settleMove(m *move) (bool, error) {
	git := x.git(string(m.Repository), string(m.GitDir))
	tip, err := git.tip(string(m.Ref))
	if err != nil || tip == m.After {
		return err == nil, err
	}
	current, err := git.current()
	if err == nil && m.Index && tip == m.Before && current == string(m.Ref) {
		if err = git.moveIndex(m.After, m.Before); isRefusal(err) {
			err = nil // it never moved, or the user has staged something since
		}
	}
	return false, err
}

// movesBack returns one move for each ref that the applies moved.
func (x *transaction) movesBack() []*move {
	var back []*move
	for _, m := range x.log.Moves {
		if i := slices.IndexFunc(back, m.sameRef); i >= 0 {
			back[i].Before = m.After
			continue
		}
		reverse := *m
		reverse.Before, reverse.After = m.After, m.Before
		back = append(back, &reverse)
	}
	return back
}

func (x *transaction) takeBack(m *move) error {
	err := x.makeMove(m)
	switch delivery := m.delivery(); {
	case isRefusal(err):
		why := fmt.Sprintf("%v, so it keeps the run's commits", err)
		x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{"branch " + delivery.Branch, why})
		return nil
	case err == nil && m.Before != m.After:
		x.outcome.Commits = append(x.outcome.Commits, delivery)
	}
	return err
}
