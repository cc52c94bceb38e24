package review

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/airlock/airlock/internal/core/workspace"
)

// A screen holds what the person has done so far, and answers their keys.
type screen struct {
	Subject
	colour bool
	items  []item
	ticks  selection

	width, height int
	cursor, top   int // in the list
	scroll        int // in the detail
	detail        detail

	mode   mode
	notice string
	reply  partialReply
	// confirmed is set when the person has agreed to apply it.
	confirmed *workspace.Choice
}

// A mode says what the next key means.
type mode int

const (
	browsing mode = iota
	helping
	asking
	closed // keys may still arrive, and mean nothing
)

func newScreen(subject Subject, colour bool) *screen {
	s := &screen{Subject: subject, colour: colour, items: itemsOf(subject.Diff), ticks: newSelection()}
	s.tickDefaults()
	return s
}

// Init is part of [tea.Model].
func (s *screen) Init() tea.Cmd { return nil }

// Update is part of [tea.Model]. Pasted text comes as a message of its own, and
// so presses no keys.
func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if s.mode == closed || s.reply.takes(msg) {
		return s, nil
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		s.width, s.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		s.press(msg.String())
	}
	if s.mode == closed {
		return s, tea.Quit
	}
	return s, nil
}

func (s *screen) press(key string) {
	was := s.mode
	s.mode, s.notice = browsing, ""
	switch {
	case key == "ctrl+c", key == "q" && was == browsing:
		s.mode = closed
	case s.tooSmall(): // nothing is shown, so nothing can be agreed to
	case was == asking && (key == "y" || key == "Y" || key == "m"):
		s.mode, s.confirmed = closed, s.ticks.choice(s.Diff)
		s.confirmed.Merge = key == "m"
	case was == browsing:
		s.act(key)
	}
}

func (s *screen) act(key string) {
	switch key {
	case "down", "j":
		s.moveTo(s.cursor + 1)
	case "up", "k":
		s.moveTo(s.cursor - 1)
	case "home", "g":
		s.moveTo(0)
	case "end", "G":
		s.moveTo(len(s.items))
	case "]":
		s.moveTo(s.cursor + s.listRows())
	case "[":
		s.moveTo(s.cursor - s.listRows())
	case "pgdown", "f":
		s.scroll += max(s.detailRows()-1, 1)
	case "pgup", "b":
		s.scroll -= max(s.detailRows()-1, 1)
	case "J":
		s.scroll++
	case "K":
		s.scroll--
	case "right", "l":
		s.open()
	case "left", "h":
		s.fold()
	case "space", "x":
		have, of := s.ticks.count(s.items[s.cursor])
		s.ticks.set(s.items[s.cursor], have < of)
	case "a":
		s.tickDefaults()
	case "n":
		s.ticks = newSelection()
	case "?":
		s.mode = helping
	case "enter", "ctrl+j":
		s.ask()
	}
}

func (s *screen) moveTo(index int) {
	if index = max(min(index, len(s.items)-1), 0); index != s.cursor {
		s.cursor, s.scroll = index, 0
	}
}

// open lists the files of a folder, or the hunks of a file, below it.
func (s *screen) open() {
	it := s.items[s.cursor]
	var children []item
	switch {
	case s.descendants(s.cursor) > 0, it.hunk != nil:
	case it.group != nil:
		children = changeItems(it.group.Members, it.depth+1)
	case it.change != nil:
		if children = hunkItems(it, s.detail.load(it.change)); children == nil {
			s.notice = "This change can only be applied whole."
		}
	}
	s.items = slices.Insert(s.items, s.cursor+1, children...)
}

// fold closes the item at the cursor, or else the one that it lies in.
func (s *screen) fold() {
	at := s.cursor
	if depth := s.items[at].depth; depth > 0 && s.descendants(at) == 0 {
		for s.items[at].depth >= depth {
			at--
		}
	}
	s.items = slices.Delete(s.items, at+1, at+1+s.descendants(at))
	s.moveTo(at)
}

// descendants counts the rows that were opened from an item.
func (s *screen) descendants(at int) (count int) {
	for at+1+count < len(s.items) && s.items[at+1+count].depth > s.items[at].depth {
		count++
	}
	return count
}

func (s *screen) tickDefaults() {
	for _, it := range s.items {
		if it.tickedAtFirst() {
			s.ticks.set(it, true)
		}
	}
}

func (s *screen) ask() {
	switch {
	case s.ticks.empty() && !slices.ContainsFunc(s.items, item.toReview):
		s.notice = "Nothing is left to apply. q quits."
	case s.ticks.empty():
		s.notice = "Nothing is ticked. Space ticks, q quits."
	default:
		s.mode = asking
	}
}
