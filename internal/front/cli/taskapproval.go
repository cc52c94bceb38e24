package cli

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/approval"
)

// codeLength is how much of a request's id a person types. A yes that was typed
// early, or late, then approves no other request.
const codeLength = 4

// A terminalApprover asks the person at the terminal. It is also standard error for
// progress, which it keeps back while a question is on the screen.
type terminalApprover struct {
	lines chan string // nil until the first question

	mu     sync.Mutex
	asking bool
	kept   bytes.Buffer
}

func (d *terminalApprover) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.asking {
		return d.kept.Write(p)
	}
	return os.Stderr.Write(p)
}

func (d *terminalApprover) setAsking(asking bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asking = asking
	_, _ = d.kept.WriteTo(os.Stderr) // there is nowhere to report that it could not be shown
}

// ask is an [approval.Approver].
func (d *terminalApprover) ask(ctx context.Context, request approval.Request) approval.Approval {
	if d.lines == nil {
		d.lines = make(chan string)
		go func() {
			defer close(d.lines)
			for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
				d.lines <- scanner.Text()
			}
		}()
	}
	d.setAsking(true)
	defer d.setAsking(false)
	code := strings.ToLower(request.ID[:codeLength])
	fmt.Fprint(os.Stderr, describeRequest("The browser", request, paletteFor(os.Stderr)))
	for {
		fmt.Fprintf(os.Stderr, "Type %s to send it once, or no (%s left): ", code,
			time.Until(request.Expires).Round(time.Second))
		select {
		case <-ctx.Done():
			fmt.Fprintln(os.Stderr)
			return approval.Approval{}
		case line, open := <-d.lines:
			switch line = strings.ToLower(strings.TrimSpace(line)); {
			case line == code:
				return request.Approval()
			case line == "no", line == "n", !open:
				return approval.Approval{}
			}
		}
	}
}

// describeRequest shows all of a request, and ends with its destination, which a
// long body would push off the screen.
func describeRequest(sender string, r approval.Request, colours palette) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n", colours.yellow(sender+" wants to send a request that may change something."))
	for _, header := range r.Headers {
		fmt.Fprintf(&text, "  header %s: %s\n", visible.Line(header.Name), quoted(header.Value))
	}
	for _, field := range r.Fields {
		if fmt.Fprintf(&text, "  %s = %s", quoted(field.Name), quoted(field.Value)); field.File != "" {
			fmt.Fprintf(&text, " as the file %s", quoted(field.File))
		}
		fmt.Fprintln(&text)
	}
	if r.Body != "" {
		fmt.Fprintf(&text, "  body: %s\n", visible.Line(r.Body))
	}
	fmt.Fprintf(&text, "  %s\n", colours.bold(visible.Line(r.Method+" "+r.URL)))
	if r.Summary != "" && r.Summary != r.Method+" "+r.URL {
		fmt.Fprintf(&text, "  It is %s.\n", colours.bold(visible.Line(r.Summary)))
	}
	if r.Repeat {
		fmt.Fprintln(&text, colours.yellow("You have already sent the same once."))
	}
	host := strings.SplitN(r.URL, "/", 4)[2]
	fmt.Fprintf(&text, "It goes to %s (fields: %d, other body: %d bytes).\n", colours.bold(visible.Line(host)),
		len(r.Fields), int64(len(r.Body))+r.Upload)
	return text.String()
}

func quoted(text string) string { return visible.Line(fmt.Sprintf("%q", text)) }
