// Package review is the terminal screen on which a person ticks the changes of
// a run that are to reach the project. It changes nothing itself.
package review

import (
	"context"
	"fmt"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A Subject is what is reviewed.
type Subject struct {
	// Run and Command head the screen.
	Run, Command string
	Diff         *workspace.Diff
	Writers      timeline.Writers
}

// A Terminal is where the screen is drawn.
type Terminal struct {
	In, Out *os.File
	Colour  bool
}

// Show draws the screen until the person confirms a choice or leaves, or ctx
// ends. It returns nil unless they confirmed.
func Show(ctx context.Context, subject Subject, t Terminal) (*workspace.Choice, error) {
	s := newScreen(subject, t.Colour)
	_, err := tea.NewProgram(s, tea.WithContext(ctx), tea.WithInput(t.In), tea.WithOutput(t.Out),
		tea.WithColorProfile(colorprofile.ANSI), tea.WithoutSignalHandler()).Run()
	switch {
	case ctx.Err() != nil:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot use the terminal: %w", err)
	}
	return s.confirmed, nil
}
