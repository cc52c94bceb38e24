package workspace

import (
	"context"
	"path/filepath"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/rules/secrets"
)

// A masker takes the secrets out of a project's files as they are copied. What
// git has committed is left, since the copy's history holds it anyway.
type masker struct {
	git homeGit
	// committed gives the version of each file that is in the last commit.
	committed func() map[string]string
}

func newMasker(ctx context.Context, root string) *masker {
	m := &masker{git: homeGit{ctx: ctx, work: root, gitDir: filepath.Join(root, ".git")}}
	m.committed = sync.OnceValue(func() map[string]string {
		ids := map[string]string{}
		m.listCommitted("", ids)
		return ids
	})
	return m
}

func (m *masker) listCommitted(prefix string, ids map[string]string) {
	if !exists(m.git.gitDir) {
		return
	}
	text, _ := m.git.run(nil, "ls-tree", "-rz", "HEAD") // or else all is masked
	for line := range strings.SplitSeq(text, "\x00") {
		facts, name, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(facts, "160000") {
			newMasker(m.git.ctx, filepath.Join(m.git.work, name)).listCommitted(prefix+name+"/", ids)
		} else {
			ids[prefix+name] = facts[strings.LastIndexByte(facts, ' ')+1:]
		}
	}
}

// hasSecrets reports whether a project's file has secrets.
func hasSecrets(name string, size int64, text func() string) bool {
	return secrets.IsFile(name, text) && secrets.IsOwn(name) || secrets.MayHold(name, size) && secrets.Holds(text())
}

func (m *masker) isCommitted(name string, data []byte) bool {
	id := m.committed()[name]
	return id != "" && bytesContent(data).isBlob(id)
}

func (m *masker) mask(name string, data []byte) []byte {
	var committed []byte
	if id := m.committed()[name]; id != "" {
		committed, _ = m.git.output(nil, maxTextSize, "cat-file", "blob", id) // or else all is masked
	}
	return secrets.Mask(name, data, isLineOf(committed))
}
