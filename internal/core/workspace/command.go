package workspace

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// command returns what the user can type to have a branch's commits in their
// work tree, or nothing if they are there or are not meant to be.
func (x *transaction) command(a *arrival, m *refUpdate) (string, error) {
	k, git, arrived := a.checkout, a.git, string(m.Ref)
	isEnd := k.branch == a.Branch && k.outer == nil
	isSide := arrived != a.Ref && a.From != "" && strings.HasPrefix(a.Ref, branchSpace)
	if a.To == "" || !isEnd && !isSide || isEnd && k.end.Tip != k.start.Tip && k.isJoined(x) {
		return "", nil
	}
	current, err := git.current()
	if err != nil {
		return "", err
	}
	own, err := git.tip(a.Ref)
	if err != nil {
		return "", err
	}
	name, from := shellWord(shortRef(arrived)), x.log.twin(a.From)
	var steps []string
	if a.From == "" && current != a.Ref || own == "" && current != a.Ref || arrived == a.Ref {
		steps = []string{"switch " + name}
	} else {
		if current != a.Ref && a.Ref != headRef {
			steps = append(steps, "switch "+shellWord(a.shortName()))
		}
		_, staged := git.run(nil, "diff-index", "--cached", "--quiet", headRef)
		switch rewritten := !git.descends(m.After, from); {
		case rewritten && own == from:
			steps = append(steps, "reset --keep "+name)
		case rewritten && git.descends(own, from):
			steps = append(steps, fmt.Sprintf("rebase --autostash --onto %s %.12s", name, from))
		case staged != nil && own != "":
			steps = append(steps, "merge --autostash "+name)
		default:
			steps = append(steps, "merge "+name)
		}
	}
	switch inTheWay, err := x.inTheWay(a, m.After, len(steps) == 1 && strings.HasPrefix(steps[0], "merge")); {
	case err != nil:
		return "", err
	case len(inTheWay) > maxNamed || slices.ContainsFunc(inTheWay, func(name string) bool { return shellWord(name) != name }):
		steps = slices.Insert(steps, 0, "stash -u")
	case len(inTheWay) > 0:
		steps = slices.Insert(steps, 0, "stash push -a -- :/"+strings.Join(inTheWay, " :/"))
	}
	program := "git "
	if k.original().repo.path() != "" {
		program += "-C " + shellWord(git.work) + " "
	}
	return program + strings.Join(steps, " && "+program), nil
}

// inTheWay returns the user's uncommitted files that git would refuse to
// overwrite with a commit's, as when the run has committed them too.
func (x *transaction) inTheWay(a *arrival, tip string, merging bool) (names []string, err error) {
	repo := a.checkout.original().repo
	top, err := x.userTop(repo.tree.index)
	if err != nil {
		return nil, err
	}
	head, err := a.git.tip(headRef)
	if err != nil {
		return nil, err
	}
	list, err := a.git.edits(head, tip)
	if err != nil {
		return nil, err
	}
	if base, _ := a.git.ask("merge-base", headRef, tip); merging && base != "" {
		theirs, err := a.git.edits(base, tip)
		if err != nil {
			return nil, err
		}
		merged := map[string]bool{}
		for _, e := range theirs {
			merged[e.name] = true
		}
		list = slices.DeleteFunc(list, func(e treeEdit) bool { return !merged[e.name] })
	}
	for _, e := range list {
		if e.mode != gitlinkMode && e.oldMode != gitlinkMode && !top.holdsVersion(join(repo.name, e.name), e.before()) {
			names = append(names, e.name)
		}
	}
	return names, nil
}

// shellWord quotes text, which a sandbox may have chosen, if a shell would make anything of it.
func shellWord(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+", r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
