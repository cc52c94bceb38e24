// Package review is the terminal screen on which a person ticks the changes of
// a run that are to reach the project. It changes nothing itself.
package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A Subject is what is reviewed.
type Subject struct {
	// Run and Command head the screen.
	Run, Command string
	Diff         *workspace.Diff
	Writers      timeline.Writers
	// Live reports whether the run is still going, so that nothing can be applied.
	Live func() bool
}

// A Terminal is where the screen is drawn.
type Terminal struct {
	In, Out *os.File
	Colour  bool
}

// Show draws the screen until the person confirms a choice or leaves. It
// returns nil if they left.
func Show(ctx context.Context, subject Subject, t Terminal) (_ *workspace.Choice, err error) {
	saved, err := term.MakeRaw(int(t.In.Fd()))
	if err != nil {
		return nil, fmt.Errorf("cannot use the terminal: %w", err)
	}
	defer func() {
		_, writeErr := io.WriteString(t.Out, leaveScreen)
		err = errors.Join(err, writeErr, term.Restore(int(t.In.Fd()), saved))
	}()
	if _, err := io.WriteString(t.Out, enterScreen); err != nil {
		return nil, err
	}
	return newScreen(subject).loop(ctx, t)
}

// The screen is the terminal's alternate one, with no cursor and no wrapping.
// Pasted text is bracketed, so that it is never taken for keys.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h"
	leaveScreen = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
)

func (s *screen) loop(ctx context.Context, t Terminal) (*workspace.Choice, error) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	keys := newKeyboard(t.In)
	pressed := keys.next()
	for {
		s.resize(term.GetSize(int(t.Out.Fd())))
		if len(pressed) == 0 { // else drawing would only fall further behind a held key
			if _, err := io.WriteString(t.Out, paint(s.frame(), s.width, t.Colour)); err != nil {
				return nil, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, nil
		case <-resized:
		case k := <-pressed:
			switch s.press(k) {
			case leave:
				return nil, nil
			case confirmed:
				return s.choice(), nil
			}
			pressed = keys.next()
		}
	}
}
