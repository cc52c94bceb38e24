package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

const memoName = "git.json"

// A memo keeps git's answers about one state of the copies, so that listing a
// run starts no sandbox. It is only ever a saving.
type memo struct {
	// State is a digest of the changes' names and stamps.
	State   store.Digest               `json:"state"`
	Answers map[string]json.RawMessage `json:"answers"`

	path string
}

func (w *Workspace) openMemo(changes []*Change) *memo {
	h := sha256.New()
	var line []byte
	for _, c := range changes {
		line = fmt.Appendln(appendString(line[:0], c.Path), c.now.shape, c.now.size, c.now.stamp, c.old.Shape,
			c.old.Blob.Digest[:4])
		h.Write(line)
	}
	m := &memo{path: filepath.Join(w.dir, memoName)}
	if w.relative { // the answers would be about another start
		m.path = ""
	}
	data, _ := os.ReadFile(m.path)
	if state := store.Digest(h.Sum(nil)); json.Unmarshal(data, m) != nil || m.State != state || m.Answers == nil {
		m.State, m.Answers = state, map[string]json.RawMessage{}
	}
	return m
}

// remember returns the answer to a question, and asks only if the memo has none.
func remember[T any](m *memo, question string, ask func() (T, error)) (answer T, err error) {
	if json.Unmarshal(m.Answers[question], &answer) == nil {
		return answer, nil
	}
	if answer, err = ask(); err != nil {
		return answer, err
	}
	if m.Answers[question], err = json.Marshal(answer); err != nil {
		return answer, err
	}
	if data, err := json.Marshal(m); err == nil && m.path != "" {
		_ = atomicfile.WriteUnsynced(m.path, data, 0o600)
	}
	return answer, nil
}
