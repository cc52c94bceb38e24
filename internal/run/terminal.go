package run

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/display"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
)

// A terminal is the one that an owner keeps for a run's command. One viewer at a
// time sees it and types on it, or none.
type terminal struct {
	sandbox.Terminal
	keys  *io.PipeReader
	typed *io.PipeWriter
	sizes chan sandbox.WindowSize
	// detached says that the run no longer depends on the terminal that started it.
	detached atomic.Bool
	viewer   atomic.Pointer[viewer]

	mu      sync.Mutex // held to change the viewer, and over what follows
	display *display.Display
	early   []byte          // the output, until there is a display
	missed  []egress.Notice // while there was no viewer
}

// A viewer is a client that shows the terminal.
type viewer struct {
	tell            func(update)
	keys, screen    *os.File
	writing         sync.Mutex
	gone, continued chan struct{}
}

func newViewer(p pipes, tell func(update)) *viewer {
	return &viewer{
		tell: tell, keys: p[keysPipe], screen: p[screenPipe],
		gone: make(chan struct{}), continued: make(chan struct{}, 1),
	}
}

func orUsual(size sandbox.WindowSize) sandbox.WindowSize {
	return sandbox.WindowSize{Rows: cmp.Or(size.Rows, 24), Columns: cmp.Or(size.Columns, 80)}
}

func newTerminal(l wiring) *terminal {
	t := &terminal{sizes: make(chan sandbox.WindowSize, 1)}
	t.Terminal = sandbox.Terminal{Size: orUsual(l.Size), Mode: l.Mode, Resized: t.sizes, Stopped: t.stopped}
	t.keys, t.typed = io.Pipe()
	return t
}

// screen returns the display, which a short run that stays in its terminal never pays for.
func (t *terminal) screen() *display.Display {
	if t.display != nil {
		return t.display
	}
	answers := make(chan []byte, maxAnswers)
	t.display = display.New(t.Size, func(answer []byte) {
		if t.viewer.Load() == nil { // whose own terminal answers
			offer(answers, answer)
		}
	})
	go func() {
		for answer := range answers {
			_, _ = t.typed.Write(answer) // the pipe is never closed
		}
	}()
	_, _ = t.display.Write(t.early) // it never fails
	t.early = nil
	return t.display
}

// Write takes the command's output.
func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	v := t.viewer.Load()
	if v != nil && t.display == nil && len(t.early)+len(output) <= maxEarly {
		t.early = append(t.early, output...)
	} else {
		_, _ = t.screen().Write(output) // it never fails
	}
	t.mu.Unlock()
	if v == nil {
		return len(output), nil
	}
	v.writing.Lock()
	if t.detached.Load() { // a frozen terminal must not hold up such a run
		_ = v.screen.SetWriteDeadline(time.Now().Add(viewerPatience))
	}
	_, err := v.screen.Write(output)
	v.writing.Unlock()
	if err != nil && t.detached.Load() {
		t.drop(v)
	}
	return len(output), nil
}

// show makes v the viewer from the command's start.
func (t *terminal) show(v *viewer) {
	t.viewer.Store(v)
	go stdio.Copy(t.typed, v.keys) //nolint:errcheck // it ends with the viewer
}

// attach makes v the viewer in the place of any other, and draws the screen for it.
func (t *terminal) attach(v *viewer, size sandbox.WindowSize) {
	t.detached.Store(true)
	size = orUsual(size)
	t.mu.Lock()
	t.dropLocked(t.viewer.Load())
	v.writing.Lock()
	defer v.writing.Unlock()
	t.show(v)
	drawing, missed := t.screen().Resize(size), t.missed
	t.missed = nil
	offer(t.sizes, size)
	t.mu.Unlock()

	// What was on that terminal scrolls out of the way.
	room := strings.Repeat("\n", int(size.Rows)-1) + "\x1b[H\x1b[J"
	_ = v.screen.SetWriteDeadline(time.Now().Add(viewerPatience))
	_, _ = v.screen.Write(append([]byte(room), drawing...)) // the next write fails too
	for _, notice := range missed {
		v.tell(update{Notice: &notice})
	}
}

// drop leaves the run without the viewer v, if it has that one.
func (t *terminal) drop(v *viewer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropLocked(v)
}

func (t *terminal) dropLocked(v *viewer) {
	if v == nil {
		return
	}
	leave := t.screen().Leave() // first, so that the questions which v has answered are not answered again
	if !t.viewer.CompareAndSwap(v, nil) {
		return
	}
	_ = v.screen.SetWriteDeadline(time.Now().Add(leavingTime))
	_, _ = v.screen.WriteString(leave) // it may have gone already
	v.screen.Close()
	v.keys.Close()
	close(v.gone)
}

// hurry keeps a viewer that is frozen from holding up a run that was told to end.
func (t *terminal) hurry() {
	if v := t.viewer.Load(); v != nil {
		_ = v.screen.SetWriteDeadline(time.Now().Add(partingTime)) // it may have gone already
	}
}

// end gives the viewer its own terminal back, once the command has ended.
func (t *terminal) end() {
	if v := t.viewer.Swap(nil); v != nil {
		v.screen.Close()
		v.tell(update{Ended: true})
	}
}

// hear takes what a viewer says.
func (t *terminal) hear(v *viewer, in input) {
	if in.Continue {
		offer(v.continued, struct{}{})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if in.Size.Rows > 0 && in.Size.Columns > 0 && t.viewer.Load() == v {
		if t.display == nil && in.Size != t.Size || t.display != nil && in.Size != t.display.Size() {
			t.screen().Resize(in.Size)
		}
		offer(t.sizes, in.Size)
	}
}

// stopped has the viewer stop too, as a job of its shell.
func (t *terminal) stopped(ctx context.Context) {
	if v := t.viewer.Load(); v != nil {
		v.tell(update{Stopped: true})
		select {
		case <-v.continued:
		case <-v.gone:
		case <-ctx.Done():
		}
	}
}

// notice passes a notice to the viewer, or keeps it for the next.
func (t *terminal) notice(notice egress.Notice) {
	t.mu.Lock()
	v := t.viewer.Load()
	if v == nil {
		t.missed = append(t.missed[max(0, len(t.missed)-maxNamed+1):], notice)
	}
	t.mu.Unlock()
	if v != nil {
		v.tell(update{Notice: &notice})
	}
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen().Text()
}
