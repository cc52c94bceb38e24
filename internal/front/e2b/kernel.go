package e2b

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
)

// kernelSource is the first thing on the interpreter's input, which keeps it out of the timeline.
//
//go:embed kernel.py
var kernelSource string

// bootstrap runs that source.
const bootstrap = `import sys; exec(compile(sys.stdin.buffer.read(int(sys.argv.pop())), "<airlock>", "exec"), {})`

// A kernel is a Python process that runs cells. It reads each as a line of JSON,
// and writes lines of JSON for the client. An empty line says that it is ready for the next.
type kernel struct {
	input   io.Writer
	lines   chan []byte // closed at its end
	signals chan os.Signal
	kill    context.CancelFunc
	ended   chan struct{} // closed once err is set
	err     error
}

func startKernel(ctx context.Context, b *box, dir string) (*kernel, error) {
	life, kill := context.WithCancel(b.life)
	cells, input := io.Pipe()
	output, lines := io.Pipe()
	k := &kernel{
		input: input, kill: kill, lines: make(chan []byte), signals: make(chan os.Signal, 1),
		ended: make(chan struct{}),
	}
	go func() {
		defer close(k.ended)
		defer lines.Close()
		defer cells.Close()
		out, err := session.Capture(life, b.Exec, sandbox.Command{
			Argv: []string{"python3", "-c", bootstrap, fmt.Sprint(len(kernelSource))}, Dir: dir,
			Stdin: io.MultiReader(strings.NewReader(kernelSource), cells), Stdout: lines, Signals: k.signals,
		}, b.Limits, 1<<10)
		if k.err = err; err == nil {
			k.err = fmt.Errorf("python3 %s", cmp.Or(out.Failure(), "exited"))
		}
	}()
	go k.read(life, output)
	defer context.AfterFunc(ctx, kill)()
	if _, ready := <-k.lines; !ready {
		<-k.ended
		return nil, hint.Wrap(internal.errorf("cannot start the interpreter: %w", k.err),
			"it needs Python 3.8 or later as python3, on the PATH of airlock serve or in the template's image")
	}
	return k, nil
}

func (k *kernel) read(life context.Context, output io.ReadCloser) {
	defer close(k.lines)
	defer k.kill() // a line may have been too long
	defer output.Close()
	scanner := bufio.NewScanner(output)
	for scanner.Buffer(nil, maxResult); scanner.Scan(); {
		select {
		case k.lines <- bytes.Clone(scanner.Bytes()):
		case <-life.Done():
			return
		}
	}
}

// run runs a cell to its end, and interrupts it if ctx ends. After an error the kernel is gone.
func (k *kernel) run(ctx context.Context, c cell, emit func(line []byte)) error {
	// It may be writing what a thread has printed since the last cell, and read only after that.
	go json.NewEncoder(k.input).Encode(c) //nolint:errcheck // if it fails, the lines end
	for abandoned := ctx.Done(); ; {
		select {
		case <-abandoned:
			abandoned = nil
			select {
			case k.signals <- syscall.SIGINT:
			default:
			}
			defer time.AfterFunc(interruptTime, k.kill).Stop()
		case line, open := <-k.lines:
			switch {
			case !open:
				<-k.ended
				return hint.Wrap(fmt.Errorf("the interpreter has ended: %w", k.err),
					"its variables are lost; the next cell starts afresh")
			case len(line) == 0:
				return nil
			case line[0] == '{' && json.Valid(line): // the cell can write here too
				emit(line)
			}
		}
	}
}
