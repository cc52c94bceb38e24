package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/fix/frozen"
)

// A toolbox is a model's tools for a copy. They work in one live session, so no
// path that the model names is ever opened on the host.
type toolbox struct {
	copy    *frozen.Copy
	journal *loop.Journal
	live    *session.Session // nil until a tool needs it
}

func (b *toolbox) open(ctx context.Context) (err error) {
	if b.live == nil {
		b.live, err = b.copy.Open(ctx, b.journal.Event)
	}
	return err
}

// close ends every process, so that the copy holds still. The next tool starts another session.
func (b *toolbox) close() error {
	live := b.live
	if b.live = nil; live == nil {
		return nil
	}
	return live.Close()
}

type (
	readArgs struct {
		Path  string `json:"path"`
		From  int    `json:"from"`
		Lines int    `json:"lines"`
	}
	searchArgs struct {
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
	}
	editArgs struct {
		Path string `json:"path"`
		Old  string `json:"old"`
		New  string `json:"new"`
	}
	runArgs struct {
		Command string `json:"command"`
	}
	resetArgs struct{}
)

func (a readArgs) Summary() string   { return a.Path }
func (a searchArgs) Summary() string { return a.Pattern + " " + a.Path }
func (a editArgs) Summary() string   { return a.Path }
func (a runArgs) Summary() string    { return a.Command }
func (resetArgs) Summary() string    { return "" }

func (b *toolbox) tools() []loop.Tool {
	return []loop.Tool{
		loop.NewTool("read", "Show a file's lines with their numbers, or list a folder.",
			`{"type":"object","required":["path"],"properties":{
			"path":{"type":"string"},"from":{"type":"integer","description":"the first line"},"lines":{"type":"integer"}}}`, b.read),
		loop.NewTool("search", "Find the lines that match an extended regular expression.",
			`{"type":"object","required":["pattern"],"properties":{
			"pattern":{"type":"string"},"path":{"type":"string","description":"a file or folder; the whole project by default"}}}`, b.search),
		loop.NewTool("edit", "Replace text that occurs exactly once in a file. With old empty, make a new file.",
			`{"type":"object","required":["path","old","new"],"properties":{
			"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"}}}`, b.edit),
		loop.NewTool("run", "Run a Bash command at the project's root, with no network. Only the project's files are "+
			"sure to last: background processes and /tmp go at a reset or a review.",
			`{"type":"object","required":["command"],"properties":{"command":{"type":"string"}}}`, b.run),
		loop.NewTool("reset", "Undo all your changes to the project.", `{"type":"object","properties":{}}`, b.reset),
	}
}

// shell runs a script with arguments. What no program could be given fails as the model's mistake.
func (b *toolbox) shell(ctx context.Context, keep int, script string, args ...string) (session.Output, error) {
	cmd := sandbox.Command{Argv: append([]string{"bash", "--norc", "-c", "--", script, "bash"}, args...)}
	if all := strings.Join(cmd.Argv, ""); len(all) > maxCommand || strings.Contains(all, "\x00") {
		out := session.Output{Stderr: fmt.Sprintf("the arguments hold a NUL, or more than %d KiB", maxCommand>>10)}
		out.ExitCode = 2
		return out, nil
	}
	if err := b.open(ctx); err != nil {
		return session.Output{}, err
	}
	out, err := session.Capture(ctx, b.live.Exec, cmd, b.live.Walls().Limits, keep)
	if out.Hit != "" { // what is left of the hog must not starve the next command
		err = errors.Join(err, b.close())
	}
	return out, err
}

func (b *toolbox) read(ctx context.Context, a readArgs) (loop.Result, error) {
	const script = `if [ -d "$1" ]; then ls -Ap -- "$1"; elif [ -f "$1" ]; then grep -an '' -- "$1" | tail -n "+$2" | head -n "$3"; else echo "no such file" >&2; exit 1; fi`
	out, err := b.shell(ctx, loop.MaxResult, script, cmp.Or(a.Path, "."), strconv.Itoa(max(a.From, 1)),
		strconv.Itoa(cmp.Or(max(a.Lines, 0), readLines)))
	return loop.Result{Text: cmp.Or(out.Failure(), out.Stdout, "There is nothing there.")}, err
}

func (b *toolbox) search(ctx context.Context, a searchArgs) (loop.Result, error) {
	out, err := b.shell(ctx, loop.MaxResult/2, `grep -rnIE -D skip --exclude-dir=node_modules -e "$1" -- "$2"`,
		a.Pattern, cmp.Or(a.Path, "."))
	return loop.Result{Text: cmp.Or(out.Stdout+out.Stderr+out.Stopped(), "No line matches.")}, err
}

func (b *toolbox) edit(ctx context.Context, a editArgs) (loop.Result, error) {
	if err := b.open(ctx); err != nil {
		return loop.Result{}, err
	}
	content := a.New
	info, err := b.live.Stat(ctx, a.Path)
	switch {
	case a.Old == "" && err == nil:
		return loop.Tell("That exists already, so nothing was changed. Give the text to replace as old.")
	case a.Old == "" && errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return refused(ctx, err)
	default:
		old := capped.Buffer{MaxHead: maxEdited}
		if info.Size <= maxEdited {
			if err := b.live.ReadFile(ctx, a.Path, &old); err != nil {
				return refused(ctx, err)
			}
		}
		if info.Size > maxEdited || old.Cut() {
			return loop.Tell(fmt.Sprintf("That is no readable file of at most %d MiB.", maxEdited>>20))
		}
		var objection string
		if content, objection = replaceOnce(string(old.Head()), a.Old, a.New); objection != "" {
			return loop.Tell(objection)
		}
	}
	if err := b.live.WriteFile(ctx, a.Path, 0o644, strings.NewReader(content)); err != nil {
		return refused(ctx, err)
	}
	return loop.Tell("Done.")
}

// refused tells the model why a file cannot be had, unless the sandbox itself has failed.
func refused(ctx context.Context, err error) (loop.Result, error) {
	if ctx.Err() != nil || errors.Is(err, sandbox.ErrClosed) {
		return loop.Result{}, err
	}
	return loop.Tell("Cannot " + err.Error() + ".")
}

// replaceOnce keeps a file's CRLF line ends, which models leave out.
func replaceOnce(content, old, now string) (result, objection string) {
	if strings.Count(content, "\r\n")*2 > strings.Count(content, "\n") && !strings.Contains(old+now, "\r") {
		old, now = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(now, "\n", "\r\n")
	}
	if n := strings.Count(content, old); n != 1 {
		return "", fmt.Sprintf("The old text occurs %d times, so nothing was changed. Give it exactly, with enough "+
			"around it to occur once.", n)
	}
	return strings.Replace(content, old, now, 1), ""
}

func (b *toolbox) run(ctx context.Context, a runArgs) (loop.Result, error) {
	out, err := b.shell(ctx, loop.MaxResult/2, a.Command)
	return loop.Result{Text: fmt.Sprintf("%s%s\n[%s]", out.Stdout, out.Stderr,
		cmp.Or(out.Stopped(), fmt.Sprint("exit ", out.ExitCode)))}, err
}

func (b *toolbox) reset(ctx context.Context, _ resetArgs) (loop.Result, error) {
	if err := b.close(); err != nil {
		return loop.Result{}, err
	}
	return loop.Result{Text: "The project is as it was."}, b.copy.Reset(ctx)
}
