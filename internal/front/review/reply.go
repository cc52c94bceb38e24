package review

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A partialReply is the start of an escape sequence whose end has not arrived.
//
// A terminal's late answer to a sandbox's query must press no keys. If a slow
// line delivers it in pieces, Bubble Tea gives up on the first, and reports the
// others as keys.
type partialReply string

// takes reports whether msg is a piece of the sequence. Ctrl-C never is.
func (r *partialReply) takes(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case uv.UnknownEvent:
		if _, _, _, state := ansi.DecodeSequence(string(msg), ansi.NormalState, nil); state != ansi.NormalState {
			*r = partialReply(msg)
		}
		return true
	case tea.KeyPressMsg:
		key := msg.String()
		if *r == "" || key == "ctrl+c" {
			return false
		}
		// A control sequence ends with a letter or the like, any other with BEL or ST.
		isControl := strings.HasPrefix(string(*r), "\x1b[")
		if isControl && msg.Text >= "@" || key == "ctrl+g" || key == `alt+\` {
			*r = ""
		}
		return true
	}
	return false
}
