package stdio

import (
	"maps"
	"slices"
	"strings"
)

// leftOn lists the private modes that spoil a shell if a program leaves them set: its own
// cursor keys, the other screen, mouse and focus reports, marked pastes, held output.
var leftOn = []string{
	"1", "47", "1047", "1049", "1000", "1002", "1003", "1004", "1006", "2004", "2026", "2031", "2048",
}

// maxStyle is far more than it takes to set every attribute of text.
const maxStyle = 256

// A mode is a state of the terminal, as the sequences that start and end it.
type mode struct{ on, off string }

// modes holds those that are on, by name.
type modes map[string]mode

func (m *modes) note(name string, is bool, on, off string) {
	if *m == nil {
		*m = modes{}
	}
	if (*m)[name] = (mode{on, off}); !is {
		delete(*m, name)
	}
}

// notePrivate takes the parameters of SM or RM.
func (m *modes) notePrivate(parameters string, set bool) {
	numbers, private := strings.CutPrefix(parameters, "?")
	if !private {
		return
	}
	for number := range strings.SplitSeq(numbers, ";") {
		on, off := "\x1b[?"+number+"h", "\x1b[?"+number+"l"
		switch {
		case number == "25", number == "7": // the cursor and wrapping, which are on in a shell
			m.note(number, !set, off, on)
		case number == "47", number == "1047", number == "1049":
			m.note("screen", set, "", off)
		case slices.Contains(leftOn, number):
			m.note(number, set, on, off)
		}
	}
}

// noteStyle takes an SGR sequence, which adds to those since the last reset.
func (m *modes) noteStyle(sequence, parameters string) {
	on := (*m)["style"].on + sequence
	if first, _, _ := strings.Cut(parameters, ";"); strings.Trim(first, "0") == "" || len(on) > maxStyle {
		on = sequence
	}
	m.note("style", strings.Trim(parameters, "0") != "", on, "\x1b[m")
}

// Modes returns what puts another terminal into the modes that the output has left
// on, but for the other screen.
func (s *Filter) Modes() string {
	var on strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.modes)) {
		on.WriteString(s.modes[name].on)
	}
	return on.String()
}

// reset turns off what the sandbox left on, so that what Airlock and the shell
// print next is seen as it is.
func (s *Filter) reset() {
	var off []string
	for _, m := range s.modes {
		off = append(off, m.off)
	}
	if slices.Sort(off); len(off) > 0 { // which leaves the other screen after its keys and region
		_, _ = s.out.Write([]byte(strings.Join(off, ""))) // it fails when the terminal is gone
	}
}
