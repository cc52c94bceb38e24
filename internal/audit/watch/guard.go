package watch

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/core/mcp"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A guard holds a sandbox's events against the pin.
type guard struct {
	*watch
	copied *replica.Replica
	log    io.Writer

	started, advised bool
}

func (g *guard) see(e timeline.Event) {
	switch e.Kind {
	case timeline.Exec:
		program, own := g.copied.Program(e.Path), !g.started
		g.started = true
		// A version manager's shim starts a program of its own name.
		own = own || program == path.Base(g.Command[0])
		if !own && !slices.Contains(g.pin.Behaviour.Programs, program) && !slices.Contains(g.Programs, program) {
			g.report(Change{Program, program, "added"})
		}
	case timeline.Write, timeline.Delete, timeline.Rename:
		g.write(e.Path)
		if e.Kind == timeline.Rename {
			g.write(e.From)
		}
	default:
	}
}

// write looks at a try to change the server's own files, which are read-only.
func (g *guard) write(inside string) {
	name := strings.TrimPrefix(inside, g.pin.Path+"/")
	switch {
	case !layout.Within(inside, g.pin.Path) ||
		slices.ContainsFunc(g.holes, func(hole string) bool { return layout.Within(name, hole) }):
	case inside == g.pin.Path:
		g.report(Change{File, path.Base(inside), "changed"})
	case g.pin.Holds(name):
		g.report(Change{File, name, "changed"})
	case !g.advised:
		g.advised = true
		fmt.Fprintf(g.log, "airlock: the server cannot write %q, as its own folder is read-only\nhint: point it at "+
			"its home folder, which is kept, or at one given with --write\n", inside)
	}
}

// network is told of what the gateway has refused, among the rest.
func (g *guard) network(e timeline.Event) {
	if e.Refused && e.Host != "" && (e.Kind == timeline.Connect || strings.Contains(e.Host, ".")) { // a bare name is the machine's own, or nobody's
		g.report(Change{Host, e.Host, "added"})
	}
}

// inspect holds a server's message against the pin. It goes by what the result
// holds and not by its id, which a client may match more loosely than we would.
func (w *watch) inspect(m mcp.Message) error {
	if m.Result == nil {
		return nil
	}
	var result struct {
		Tools        []json.RawMessage `json:"tools"`
		Instructions string            `json:"instructions"`
	}
	if err := mcp.Decode(m.Result, &result, "tools", "instructions"); err != nil {
		return err
	}
	pinned := w.pin.Behaviour
	if result.Instructions != "" && !slices.Contains(pinned.Instructions, mcp.Digest([]byte(result.Instructions))) {
		w.report(Change{Instructions, "for the model", "changed"})
	}
	for _, item := range result.Tools {
		tool, err := mcp.Define(item)
		switch digests := pinned.Tools[tool.Name]; {
		case err != nil:
			return err
		case digests == nil:
			w.report(Change{Tool, tool.Name, "added"})
		case !slices.Contains(digests, tool.Digest):
			w.report(Change{Tool, tool.Name, "changed"})
		}
	}
	return nil
}
