package workspace

import (
	"bytes"
	"fmt"
	"path/filepath"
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
	refs, err := git.refs()
	if err != nil {
		return "", err
	}
	program, elsewhere := "git ", refs[a.Ref].checkedOutAt != "" && current != a.Ref
	abort := k.abortCommand(x)
	if elsewhere = elsewhere && abort == ""; elsewhere {
		program, current = "git -C "+shellWord(refs[a.Ref].checkedOutAt)+" ", a.Ref
	} else if k.original().repo.path() != "" {
		program += "-C " + shellWord(git.work) + " "
	}
	steps, err := x.joinSteps(a, m, current)
	if err != nil {
		return "", err
	}
	switches := strings.HasPrefix(steps[0], "switch")
	switch inTheWay, err := x.inTheWay(a, m.After, len(steps) == 1 && strings.HasPrefix(steps[0], "merge")); {
	case err != nil:
		return "", err
	case abort != "":
		steps = slices.Insert(steps, 0, abort)
	case elsewhere:
	case len(inTheWay) > maxNamed ||
		slices.ContainsFunc(inTheWay, func(name string) bool { return shellWord(name) != name }):
		steps = slices.Insert(steps, 0, "stash -u")
	case len(inTheWay) > 0:
		steps = slices.Insert(steps, 0, "stash push -a -- :/"+strings.Join(inTheWay, " :/"))
	}
	if isEnd {
		restore, err := k.restoreCommand(git)
		if err != nil {
			return "", err
		}
		steps = append(steps, restore...)
	} else if switches {
		steps = append(steps, "switch -")
	}
	return program + strings.Join(steps, " && "+program), nil
}

// joinSteps returns git's commands that lead from the current ref to the commits.
func (x *transaction) joinSteps(a *arrival, m *refUpdate, current string) (steps []string, err error) {
	own, err := a.git.tip(a.Ref)
	if err != nil {
		return nil, err
	}
	name, from := shellWord(shortRef(string(m.Ref))), x.log.twin(a.From)
	if a.From == "" && current != a.Ref || own == "" && current != a.Ref || string(m.Ref) == a.Ref {
		return []string{"switch " + name}, nil
	}
	if current != a.Ref && a.Ref != headRef {
		steps = append(steps, "switch "+shellWord(a.shortName()))
	}
	_, staged := a.git.run(nil, "diff-index", "--cached", "--quiet", headRef)
	switch rewritten := !a.git.descends(m.After, from); {
	case rewritten && own == from:
		return append(steps, "reset --keep "+name), nil
	case rewritten && a.git.descends(own, from):
		return append(steps, fmt.Sprintf("rebase --autostash --onto %s %.12s", name, from)), nil
	case staged != nil && own != "":
		return append(steps, "merge --autostash "+name), nil
	}
	return append(steps, "merge "+name), nil
}

// abortCommand ends a merge or the like that the user is in the middle of, if the run has finished that very one.
func (k *checkout) abortCommand(x *transaction) string {
	files := x.workspace.newReader()
	defer files.close()
	verb, mark := k.repo.unfinished(files, atStart)
	path := filepath.Join(k.repo.gitDir, mark)
	if now, _ := k.repo.unfinished(files, inCopy); verb == "" || now != "" ||
		!bytes.Equal(readSmall(path), k.repo.read(files, atStart, path)) {
		return ""
	}
	return verb + " --abort"
}

// restoreCommand brings back the files that the run's branch no longer has as they
// were, and that its work tree still has, as after git reset.
func (k *checkout) restoreCommand(git homeGit) ([]string, error) {
	list, err := git.edits(k.start.Tip, k.end.Tip)
	changed := map[string]bool{}
	for _, c := range k.changes {
		changed[c.name] = true
	}
	var paths string
	for _, e := range list {
		name := join(k.repo.name, e.name)
		if e.oldMode != "" && e.oldMode != gitlinkMode && !changed[name] && k.repo.tree.start.find(name) != nil {
			paths += " " + shellWord(":(top,literal)"+e.name)
		}
	}
	if paths == "" {
		return nil, err
	}
	return []string{fmt.Sprintf("restore --source %.12s --%s", k.start.Tip, paths)}, nil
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
