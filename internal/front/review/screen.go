package review

import (
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace"
)

// A screen holds what the person has done so far, and answers their keys.
type screen struct {
	Subject
	items    []item
	ticked   map[*workspace.Change]bool
	branches map[*workspace.Branch]bool

	width, height int
	cursor, top   int    // in the list
	scroll        int    // in the detail
	detail        []line // of the item at the cursor, or nil if not laid out yet

	asking, helping bool
	notice          string
}

func newScreen(subject Subject) *screen {
	s := &screen{
		Subject: subject, items: itemsOf(subject.Diff),
		ticked: map[*workspace.Change]bool{}, branches: map[*workspace.Branch]bool{},
	}
	s.tickDefaults()
	return s
}

// resize takes the results of term.GetSize.
func (s *screen) resize(width, height int, err error) {
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	if width != s.width {
		s.detail = nil
	}
	s.width, s.height = width, height
}

// A verdict says whether a key has closed the screen, and how.
type verdict int

const (
	goOn verdict = iota
	leave
	confirmed
)

func (s *screen) press(k key) verdict {
	if k == keyNone {
		return goOn
	}
	asking, helping := s.asking, s.helping
	s.asking, s.helping, s.notice = false, false, ""
	switch {
	case k == keyCancel:
		return leave
	case asking && (k == "y" || k == "Y"):
		return confirmed
	case asking, helping:
	case k == "q":
		return leave
	default:
		s.act(k)
	}
	return goOn
}

func (s *screen) act(k key) {
	switch k {
	case keyDown, "j":
		s.moveTo(s.cursor + 1)
	case keyUp, "k":
		s.moveTo(s.cursor - 1)
	case keyHome, "g":
		s.moveTo(0)
	case keyEnd, "G":
		s.moveTo(len(s.items))
	case "]":
		s.moveTo(s.cursor + s.listRows())
	case "[":
		s.moveTo(s.cursor - s.listRows())
	case keyPageDown, "f":
		s.scroll += max(s.detailRows()-1, 1)
	case keyPageUp, "b":
		s.scroll -= max(s.detailRows()-1, 1)
	case "J":
		s.scroll++
	case "K":
		s.scroll--
	case keyRight, "l":
		s.openGroup()
	case keyLeft, "h":
		s.closeGroup()
	case " ", "x":
		have, of := s.ticks(s.items[s.cursor])
		s.tick(s.items[s.cursor], have < of)
	case "a":
		s.tickDefaults()
	case "n":
		clear(s.ticked)
		clear(s.branches)
	case "?":
		s.helping = true
	case keyEnter:
		s.ask()
	}
}

func (s *screen) moveTo(index int) {
	if index = max(min(index, len(s.items)-1), 0); index != s.cursor {
		s.cursor, s.scroll, s.detail = index, 0, nil
	}
}

func (s *screen) openGroup() {
	it := &s.items[s.cursor]
	if it.group == nil || it.open {
		return
	}
	it.open = true
	members := make([]item, len(it.group.Members))
	for i, c := range it.group.Members {
		members[i] = item{change: c, member: true}
	}
	s.items = slices.Insert(s.items, s.cursor+1, members...)
}

func (s *screen) closeGroup() {
	at := s.cursor
	for s.items[at].member {
		at--
	}
	if it := &s.items[at]; it.open {
		it.open = false
		s.items = slices.Delete(s.items, at+1, at+1+len(it.group.Members))
		s.moveTo(at)
	}
}

func (s *screen) tickDefaults() {
	for _, it := range s.items {
		if it.tickedAtFirst() && !it.applied() {
			s.tick(it, true)
		}
	}
}

func (s *screen) tick(it item, on bool) {
	changes := it.changes()
	if it.group != nil && !on {
		changes = it.group.Members
	}
	for _, c := range changes {
		set(s.ticked, c, on)
	}
	if it.branch != nil {
		set(s.branches, it.branch, on)
	}
}

func set[K comparable](members map[K]bool, member K, on bool) {
	if delete(members, member); on {
		members[member] = true
	}
}

// ticks counts what is ticked of all that an item stands for.
func (s *screen) ticks(it item) (have, of int) {
	if it.branch != nil {
		if s.branches[it.branch] {
			have = 1
		}
		return have, 1
	}
	changes := it.changes()
	for _, c := range changes {
		if s.ticked[c] {
			have++
		}
	}
	return have, len(changes)
}

func (s *screen) ask() {
	switch {
	case len(s.ticked)+len(s.branches) == 0:
		s.notice = "Nothing is ticked. Space ticks, q quits."
	case s.Live():
		s.notice = "The run is still going. Apply once it has ended."
	default:
		s.asking = true
	}
}

func (s *screen) choice() *workspace.Choice {
	return &workspace.Choice{
		Changes:  slices.SortedFunc(maps.Keys(s.ticked), func(a, b *workspace.Change) int { return strings.Compare(a.Path, b.Path) }),
		Branches: slices.DeleteFunc(slices.Clone(s.Diff.Branches), func(b *workspace.Branch) bool { return !s.branches[b] }),
	}
}
