package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/run"
)

// maxHeld keeps the notices after a full-screen session to one screen.
const maxHeld = 10

// readingTime is how long notes stay in view before an agent's screen covers them.
const readingTime = 2 * time.Second

// A sessionScreen shows on standard error how a session is going.
type sessionScreen struct {
	quiet, terminal bool
	colours         palette
	progress        bool            // a progress line is on the terminal
	announced       map[string]bool // slow steps that a log has been told of
	// fullScreen says that an agent draws the terminal. A new line would spoil
	// its picture, so notices are then laid over the top row and held for the end.
	fullScreen bool
	held       []string
	notes      []string // those said before the start
}

func newSessionScreen(quiet bool) *sessionScreen {
	terminal := isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"
	return &sessionScreen{
		quiet: quiet, terminal: terminal, colours: paletteFor(os.Stderr), announced: make(map[string]bool),
	}
}

func (s *sessionScreen) observer() run.Observer {
	return run.Observer{
		Note: func(text string) {
			s.say(text)
			s.notes = append(s.notes, text)
		},
		Copying: func(files, bytes int64) {
			s.show("copying the project", fmt.Sprintf("%d files, %s", files, sandbox.Size(bytes)))
		},
		Installing: func(p toolchain.Progress) {
			s.show("installing "+visible.Line(p.What)+" from conda-forge", progressBar(p.Done, p.Total))
		},
		Network: func(n egress.Notice) {
			if !s.fullScreen {
				s.say(n.Text)
				return
			}
			if n.Kind != egress.Failed { // that would fail outside too, and the agent says so if it minds
				stdio.Overlay(os.Stderr, n.Text)
			}
			if n.Kind != egress.Listening && len(s.held) < maxHeld {
				s.held = append(s.held, n.Text)
			}
		},
	}
}

func (s *sessionScreen) started(r *run.Run) {
	s.clear()
	s.fullScreen = s.terminal && isTerminal(os.Stdout) && r.Agent != "" && r.Last().Argv[0] == r.Agent
	if s.fullScreen && len(s.notes) > 0 && !s.quiet {
		s.held = slices.Clone(s.notes[:min(len(s.notes), maxHeld/2)])
		time.Sleep(readingTime)
	}
}

func (s *sessionScreen) ended() {
	s.clear()
	for _, text := range s.held {
		s.say(text)
	}
}

// show redraws the progress line, or names the step once where there is no terminal.
func (s *sessionScreen) show(step, detail string) {
	switch {
	case s.quiet:
	case s.terminal:
		fmt.Fprintf(os.Stderr, "\r\x1b[Kairlock: %s  %s", step, s.colours.dim(detail))
		s.progress = true
	case !s.announced[step]:
		s.announced[step] = true
		s.say(step)
	}
}

func (s *sessionScreen) clear() {
	if s.progress {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		s.progress = false
	}
}

func (s *sessionScreen) say(text string) {
	s.clear()
	text = s.colours.yellow("airlock:") + " " + visible.Text(text) + "\n"
	if s.terminal { // which may be raw just now
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	fmt.Fprint(os.Stderr, text)
}

func progressBar(done, total int) string {
	const width = 20
	if total == 0 {
		return "[" + strings.Repeat(" ", width) + "]"
	}
	filled := min(done*width/total, width)
	return fmt.Sprintf("[%s%s] %d%%", strings.Repeat("#", filled), strings.Repeat(" ", width-filled), filled*100/width)
}
