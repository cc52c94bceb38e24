package highlight

import "github.com/charmbracelet/x/ansi"

// A Style is a colour and attributes. The colours are the terminal's own, so
// they suit a light theme as well as a dark one.
type Style uint8

// The colours, of which a style has one.
const (
	Plain Style = iota
	Red
	Green
	Yellow
	Blue
	Magenta
	Cyan

	colourBits = 7
)

// The attributes, which are added to a colour with |.
const (
	Bold Style = 8 << iota
	Faint
	Reverse
)

// Paint returns text with the escape sequences of the style.
func (s Style) Paint(text string) string {
	if s == Plain || text == "" {
		return text
	}
	var sgr ansi.Style
	if s&Bold != 0 {
		sgr = sgr.Bold()
	}
	if s&Faint != 0 {
		sgr = sgr.Faint()
	}
	if s&Reverse != 0 {
		sgr = sgr.Reverse(true)
	}
	switch colour := s & colourBits; colour {
	case Plain:
	case Blue: // many terminals' plain blue cannot be read on black
		sgr = sgr.ForegroundColor(ansi.BrightBlue)
	default:
		sgr = sgr.ForegroundColor(ansi.BasicColor(colour))
	}
	return sgr.Styled(text)
}
