package task

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A File is something that a task made.
type File struct {
	// Name is relative to the result's Folder.
	Name   string `json:"name"`
	Size   int    `json:"size"`
	Digest string `json:"digest"`
	Data   []byte `json:"-"`
}

func (r *Result) addFile(name string, data []byte) {
	r.Files = append(r.Files, File{name, len(data), ledger.Digest(data), data})
}

// clashes reports whether two files cannot both exist.
func clashes(a, b string) bool { return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b, a+"/") }

// addAnswer keeps the answer among the files. It is plain text, so that no viewer
// fetches a picture that it names.
func (r *Result) addAnswer() {
	name := "answer.txt"
	for slices.ContainsFunc(r.Files, func(f File) bool { return clashes(strings.ToLower(f.Name), name) }) {
		name = "_" + name
	}
	text := visible.Text(r.Answer) + "\n"
	for i, c := range r.Citations {
		text += fmt.Sprintf("\n[%d] %s\n    %q\n    %s\n", i+1, visible.Line(c.URL), c.Quote, c.Screenshot)
	}
	r.addFile(name, []byte(text))
}

// digests names the answer, and the files as the gate's receipts do.
func (r *Result) digests() map[string]string {
	var list []byte
	for _, f := range r.Files {
		list = fmt.Appendf(list, "%s %s\x00", f.Digest, f.Name)
	}
	return map[string]string{"answer": ledger.Digest([]byte(r.Answer)), "files": ledger.Digest(list)}
}

// deliver writes the files into a run's copy. None is executable.
func (r *Result) deliver(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range r.Files {
		name := path.Join(r.Folder, f.Name)
		err = errors.Join(err, root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, f.Data, 0o644))
	}
	return err
}
