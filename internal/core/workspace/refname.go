package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/risk"
)

func (x *transaction) sidePrefix() string { return "airlock/" + x.setting.Run + "/" }

// reservedSpaces hold refs that change what git shows or that its commands own.
var reservedSpaces = []string{
	"refs/replace", "refs/remotes", "refs/bisect", "refs/rewritten", "refs/worktree", "refs/original", "refs/prefetch",
}

// place chooses the ref under which a branch arrives, unless the user has named one.
func (x *transaction) place(a *arrival, name string, named bool) (*refUpdate, error) {
	tip := x.log.twin(a.To)
	switch {
	case a.Ref == stashRef:
		m := a.update(stashRef, "", tip)
		m.Message = a.Subjects[0]
		return m, nil
	case a.To == "":
		return a.update(a.Ref, a.From, ""), nil
	}
	refs, err := a.git.refs()
	if err != nil {
		return nil, err
	}
	side := "refs/" + x.sidePrefix() + a.shortName()
	if !strings.HasPrefix(a.Ref, "refs/") || strings.HasPrefix(a.Ref, branchSpace) {
		side = branchSpace + x.sidePrefix() + a.shortName()
	}
	var candidates []string
	if last := x.log.delivered(a.Branch); last != nil && !last.Index && last.Before != last.After {
		candidates = append(candidates, string(last.Ref))
	}
	own, reserved := refs[a.Ref], slices.ContainsFunc(reservedSpaces, func(space string) bool {
		return within(space, a.Ref)
	})
	switch {
	case named:
		candidates = []string{branchSpace + name}
	case own.id == tip, a.From == a.To && own.id != "",
		own.id != "" && a.checkout.branch == a.Branch && a.checkout.isJoined(x):
		return a.update(a.Ref, tip, tip), nil
	case strings.HasPrefix(a.Ref, "refs/notes/") && own.id == a.From && a.git.descends(tip, a.From):
		return a.update(a.Ref, own.id, tip), nil
	case a.From == "" && strings.HasPrefix(a.Ref, "refs/") && !reserved && !isConfusable(refs, a.Ref):
		candidates = append(candidates, a.Ref)
	}
	if !named {
		flat := strings.Replace(side, x.sidePrefix(), "airlock-"+x.setting.Run+"/", 1) // for a user with a branch called airlock
		candidates = append(candidates, side, flat, fmt.Sprintf("%s-%.7s", flat, tip))
	}
	for _, ref := range candidates {
		there, taken := refs[ref]
		if taken && (there.id == tip ||
			there.checkedOutAt == "" && there.id == x.log.lastSet(a.git.gitDir, ref, "")) || isFree(refs, ref) {
			return a.update(ref, there.id, tip), nil
		}
	}
	return nil, clash(fmt.Sprintf("the name %q is taken", shortRef(candidates[len(candidates)-1])))
}

// isFree reports whether a ref can be made: none has its name in any spelling,
// or needs it for a folder.
func isFree(refs map[string]homeRef, ref string) bool {
	folded := risk.Fold(ref)
	for other := range refs {
		if other = risk.Fold(other); within(other, folded) || within(folded, other) {
			return false
		}
	}
	return true
}

// isConfusable reports whether a new ref's short name means something else
// already, as a tag called main or a branch called origin/main would.
func isConfusable(refs map[string]homeRef, ref string) bool {
	short := func(ref string) string {
		for _, space := range []string{branchSpace, tagSpace, remoteSpace, "refs/"} {
			if rest, ok := strings.CutPrefix(ref, space); ok {
				return rest
			}
		}
		return ref
	}
	name := short(ref)
	for other := range refs {
		if other != ref && (short(other) == name || short(other) == name+"/"+headRef) {
			return true
		}
	}
	return name[0] == '-' || name == "@" || strings.HasSuffix(name, headRef) || strings.HasPrefix(name, "refs/")
}
