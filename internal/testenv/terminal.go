package testenv

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// patience is how long a test waits for something that is bound to happen. It
// measures nothing, so it is generous.
const patience = 2 * time.Minute

// Eventually polls until done returns true, and reports whether it did in time.
func Eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Prompt is what the shell in a [Terminal] prints when it is ready.
const Prompt = "host$"

// A Terminal is a real terminal, kept by tmux, with the user's shell in it.
type Terminal struct {
	t      testing.TB
	user   *User
	socket string
}

// Terminal opens a shell in the project, with airlock on its PATH.
func (u *User) Terminal(columns, rows int) *Terminal {
	u.t.Helper()
	term := &Terminal{u.t, u, filepath.Join(u.Home, fmt.Sprintf(".tmux%d", rand.Uint32()))}
	// An alias and not a PATH entry, which Airlock would take for a toolchain.
	startup := u.Write(term.socket+".rc",
		fmt.Sprintf("PS1='%s '\nunset HISTFILE\nalias airlock=%q\n", Prompt, Program(u.t, "airlock")))
	term.tmux("-f", "/dev/null", "new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows),
		Tool(u.t, "bash"), "--noprofile", "--rcfile", startup, ";", "set", "-s", "set-clipboard", "on")
	// Built now, because a command made during clean-up would be cancelled already.
	end := u.Command("tmux")
	u.t.Cleanup(func() {
		kill := exec.Command(end.Path, "-S", term.socket, "kill-server")
		kill.Env, kill.SysProcAttr = end.Env, end.SysProcAttr
		_ = kill.Run() // the server ends by itself with its last shell
	})
	term.Await(Prompt)
	return term
}

func (term *Terminal) tmux(args ...string) string {
	term.t.Helper()
	return term.user.Must("tmux", append([]string{"-u", "-S", term.socket}, args...)...)
}

// Type types a line and Enter.
func (term *Terminal) Type(line string) {
	term.t.Helper()
	term.tmux("send-keys", "-l", "--", line+"\r")
}

// Press presses keys by tmux's names for them, such as "C-c", "Down" or "q".
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	term.tmux(append([]string{"send-keys", "--"}, keys...)...)
}

// Paste pastes text, between brackets if the program has asked for them.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.tmux("set-buffer", "--", text)
	term.tmux("paste-buffer", "-p")
}

// Close closes the window, as its user might.
func (term *Terminal) Close() {
	term.t.Helper()
	term.tmux("kill-server")
}

// Clipboard returns what a program in the terminal has last copied.
func (term *Terminal) Clipboard() string {
	return term.user.Run("tmux", "-S", term.socket, "show-buffer").Stdout
}

// Resize changes the window's size.
func (term *Terminal) Resize(columns, rows int) {
	term.t.Helper()
	term.tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Screen returns the text on the screen, with wrapped lines joined.
func (term *Terminal) Screen() string {
	term.t.Helper()
	return term.tmux("capture-pane", "-p", "-J")
}

// Styled is [Terminal.Screen] with the escape sequences of its colours.
// It leaves out the returns to the default background, which only some versions of tmux write.
func (term *Terminal) Styled() string {
	term.t.Helper()
	return strings.ReplaceAll(term.tmux("capture-pane", "-p", "-J", "-e"), "\x1b[49m", "")
}

// Await waits until the screen shows all the texts, and returns the screen.
// That may be the top of a frame without the rest.
func (term *Terminal) Await(texts ...string) string {
	term.t.Helper()
	var screen string
	missing := func(text string) bool { return !strings.Contains(screen, text) }
	if !Eventually(func() bool { screen = term.Screen(); return !slices.ContainsFunc(texts, missing) }) {
		term.t.Fatalf("the terminal never showed %q:\n%s", texts, strings.TrimRight(screen, "\n"))
	}
	return screen
}
