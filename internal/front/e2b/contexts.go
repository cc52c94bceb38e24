package e2b

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/airlock/airlock/internal/base/hint"
)

const python = "python"

// A codeContext is the state that cells share. Its interpreter starts with the first of them.
// A sandbox's first context is its default.
type codeContext struct {
	ID       string `json:"id"`
	Language string `json:"language"`
	Dir      string `json:"cwd"`

	turn   chan struct{} // held while a cell runs
	kernel atomic.Pointer[kernel]
}

func newContext(dir string) *codeContext {
	return &codeContext{ID: strings.ToLower(rand.Text()), Language: python, Dir: dir, turn: make(chan struct{}, 1)}
}

// reset forgets the state, and ends a cell that is running.
func (c *codeContext) reset() {
	if k := c.kernel.Swap(nil); k != nil {
		k.kill()
		<-k.ended
	}
}

func checkLanguage(language string) error {
	if !slices.Contains([]string{"", python, "py"}, strings.ToLower(strings.TrimSpace(language))) {
		return hint.Wrap(invalid.errorf("the interpreter runs Python, and no %.40q", language), "run that as a command")
	}
	return nil
}

// context returns the context with an id, or the default for none.
func (b *box) context(id string) (*codeContext, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.contexts {
		if id == "" || id == "default" || c.ID == id {
			return c, nil
		}
	}
	return nil, notFound.errorf("there is no context %.80q", id)
}

func createContext(b *box, w http.ResponseWriter, r *http.Request) error {
	var q struct{ Language, Cwd string }
	if err := readJSON(r, &q); err != nil {
		return err
	}
	if err := checkLanguage(q.Language); err != nil {
		return err
	}
	dir, err := b.workingDir(r.Context(), q.Cwd)
	if err != nil {
		return err
	}
	c := newContext(dir)
	if err := b.addContext(c); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, c)
}

func (b *box) addContext(c *codeContext) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.contexts) == maxContexts {
		return hint.Wrap(exhausted.errorf("a sandbox can have %d contexts", maxContexts),
			"remove one that you are done with")
	}
	b.contexts = append(b.contexts, c)
	return nil
}

func listContexts(b *box, w http.ResponseWriter, _ *http.Request) error {
	b.mu.Lock()
	all := slices.Clone(b.contexts)
	b.mu.Unlock()
	return writeJSON(w, http.StatusOK, all)
}

func restartContext(b *box, w http.ResponseWriter, r *http.Request) error {
	c, err := b.context(r.PathValue("id"))
	if err != nil {
		return err
	}
	c.reset()
	return noContent(w)
}

func removeContext(b *box, w http.ResponseWriter, r *http.Request) error {
	c, err := b.context(r.PathValue("id"))
	if err != nil {
		return err
	}
	b.mu.Lock()
	if i := slices.Index(b.contexts, c); i == 0 {
		b.contexts[0] = newContext(c.Dir)
	} else if i > 0 {
		b.contexts = slices.Delete(b.contexts, i, i+1)
	}
	b.mu.Unlock()
	c.reset()
	return noContent(w)
}

// A cell is code for an interpreter.
type cell struct {
	Code string            `json:"code"`
	Env  map[string]string `json:"env_vars"`
}

// execute runs a cell, and answers with a line of JSON for each thing that it puts out.
func execute(b *box, w http.ResponseWriter, r *http.Request) error {
	var q struct {
		cell
		Context  string `json:"context_id"`
		Language string
	}
	if err := readJSON(r, &q); err != nil {
		return err
	}
	env, envErr := environ(q.Env)
	c, err := b.context(q.Context)
	if err := cmp.Or(checkLanguage(q.Language), envErr, err); err != nil {
		return err
	}
	ctx := r.Context()
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-c.turn }()
	if err := b.AdmitCode(q.Code, env); err != nil {
		return err
	}
	k, err := c.interpreter(ctx, b)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	_ = flush(w) // a client that has gone ends ctx
	err = k.run(ctx, q.cell, func(line []byte) { _ = flush(w, line, []byte("\n")) })
	b.hangUpIfGone(err)
	if err != nil { // the next cell gets a new one
		c.kernel.CompareAndSwap(k, nil)
		_ = json.NewEncoder(w).Encode(object{
			"type": "error", "name": "InterpreterEnded", "value": hint.Text(err), "traceback": "",
		})
	}
	return nil
}

// interpreter returns the context's, and starts it if need be. The caller has its turn.
func (c *codeContext) interpreter(ctx context.Context, b *box) (k *kernel, err error) {
	if k = c.kernel.Load(); k == nil {
		if k, err = startKernel(ctx, b, c.Dir); err == nil {
			c.kernel.Store(k)
		}
	}
	return k, err
}
