package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func FuzzJournal(f *testing.F) {
	f.Add([]byte(`{"version":1,"steps":[{"tree":0,"name":"a/b","after":{}}],"moves":[{"ref":"refs/heads/a"}],"pending":{"steps":[{"name":"c"}]}}`))
	f.Add([]byte(`{"steps":[null,{"tree":1,"name":"../a"}]}`))
	w := &Workspace{dir: tempDir(f, fastFolder()), trees: make([]*tree, 1)}
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(filepath.Join(w.dir, journalName), data, 0o600))
		log, err := w.readJournal()
		if err != nil {
			return
		}
		for _, s := range log.applied() {
			if s.Tree != 0 || !filepath.IsLocal(string(s.Name)) {
				t.Errorf("undo would write to %+v", s)
			}
		}
	})
}
