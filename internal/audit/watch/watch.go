// Package watch stands between an agent and a pinned stdio MCP server. The
// server runs in a sandbox, from a read-only copy of its pinned files, and is
// stopped when its files, tools, hosts or programs are not those of the pin.
package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/audit/pin"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Request says which server to run, and what it gets beyond its pin.
type Request struct {
	Command []string
	// Pin is the pinned path. If it is empty, the command must name a file in one.
	Pin string
	// Env holds NAME or NAME=VALUE. Mounts are read-only, and Writes are not.
	Env, Mounts, Writes        []string
	Allow, HostPorts, Programs []string

	Tier   sandbox.Tier
	Limits sandbox.Limits
	// State is Airlock's state folder.
	State  string
	Ledger *ledger.Ledger

	// Stdin and Stdout lead to the client. What goes to Stderr is safe to show.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Kind says what a [Change] is about.
type Kind string

// The kinds of change.
const (
	File         Kind = "file"
	Tool         Kind = "tool"
	Instructions Kind = "instructions"
	Host         Kind = "host"
	Program      Kind = "program"
)

// A Change is one way in which a server differs from its pin. Name is hostile.
type Change struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	How  string `json:"how"` // added, changed or removed
}

// An Outcome says how a watch ended.
type Outcome struct {
	Pin string `json:"pin"`
	// Changes stopped the server, or kept it from starting.
	Changes []Change        `json:"changes"`
	Sandbox *sandbox.Result `json:"sandbox,omitempty"`
	Receipt ledger.Receipt  `json:"receipt"`
}

// A watch is one session.
type watch struct {
	Request
	pin  *pin.Pin
	stop context.CancelFunc
	// holes are the user's own folders inside the pinned one.
	holes []string
	// stamp is how the files looked when they were last compared.
	stamp   [sha256.Size]byte
	stamped time.Time

	mu      sync.Mutex
	changes []Change
}

// Run serves one client until it hangs up, the server ends, or a change is seen.
func Run(ctx context.Context, request Request) (*Outcome, error) {
	w := &watch{Request: request, changes: []Change{}}
	running, stop := context.WithCancel(ctx)
	defer stop()
	w.stop = stop
	var err error
	if w.pin, err = findPin(pin.StoreIn(w.State), w.Pin, w.Command); err != nil {
		return nil, err
	}
	shared, holes, err := w.shared()
	if err != nil {
		return nil, err
	}
	w.holes = holes
	sbom, err := w.compare(ctx)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Pin: w.pin.Path}
	if !w.stopped() {
		if outcome.Sandbox, err = w.serve(running, pin.Covered(sbom, holes), shared); outcome.Sandbox == nil {
			return nil, err
		}
	}
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	w.mu.Lock()
	outcome.Changes = slices.Clone(w.changes)
	w.mu.Unlock()
	decision := "ended"
	if len(outcome.Changes) > 0 {
		decision = "stopped"
	}
	receipt, recordErr := w.record(decision, outcome)
	outcome.Receipt = receipt
	return outcome, errors.Join(err, recordErr)
}

func findPin(store *pin.Store, name string, command []string) (*pin.Pin, error) {
	var paths []string
	for i := range command {
		paths = append(paths, replica.Meanings(command, i)...)
	}
	if name != "" {
		paths = []string{pin.Resolve(name)}
	}
	for _, path := range paths {
		switch p, err := store.Around(path); {
		case err != nil:
			return nil, err
		case p != nil && p.Behaviour == nil:
			return nil, hint.Wrap(fmt.Errorf("the pin of %q has no MCP server, since none answered in its trial",
				p.Path),
				"airlock audit --pin PATH -- COMMAND")
		case p != nil:
			return p, nil
		}
	}
	return nil, hint.Wrap(fmt.Errorf("%q names nothing that is pinned", cmp.Or(name, strings.Join(command, " "))),
		"install the server, run airlock audit --pin on its folder, and start it from there; --pin PATH "+
			"names the folder")
}

// report notes a change and stops the server.
func (w *watch) report(change Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.changes) < maxChanges && !slices.Contains(w.changes, change) {
		w.changes = append(w.changes, change)
	}
	w.stop()
}

func (w *watch) stopped() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.changes) > 0
}

// record writes a receipt. Names that the server chose may hold the user's
// secrets, so it has their digest and their kinds.
func (w *watch) record(decision string, outcome *Outcome) (ledger.Receipt, error) {
	digest := func(value any) string {
		data, _ := json.Marshal(value) // plain data
		return ledger.Digest(data)
	}
	entry := ledger.Entry{
		Kind: "watch", Decision: decision,
		Subject: map[string]string{
			"artifact": "sha256:" + w.pin.Digest, "pin": w.pin.Sum(), "command": digest(w.Command),
		},
		Context: map[string]any{
			"path": w.pin.Path, "tier": w.Tier.Name(), "allow": w.Allow, "host_ports": w.HostPorts,
			"programs": w.Programs, "mounts": w.Mounts, "writes": w.Writes,
		},
	}
	if len(outcome.Changes) > 0 {
		kinds := map[Kind]int{}
		for _, change := range outcome.Changes {
			kinds[change.Kind]++
		}
		entry.Subject["changes"], entry.Context["changes"] = digest(outcome.Changes), kinds
	}
	if result := outcome.Sandbox; result != nil {
		entry.Context["exit_code"], entry.Context["mechanisms"] = result.ExitCode, result.Mechanisms
		maps.Copy(entry.Subject, result.Digests)
	}
	receipt, err := w.Ledger.Append(entry)
	if err != nil {
		return receipt, fmt.Errorf("cannot write the watch's receipt: %w", err)
	}
	return receipt, nil
}
