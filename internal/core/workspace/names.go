package workspace

import (
	"net/url"
	"path/filepath"
	"strings"
)

// A rawPath keeps bytes that are not UTF-8 whole in JSON, by percent-encoding.
type rawPath string

func (p rawPath) MarshalText() ([]byte, error) {
	return []byte(strings.ReplaceAll(url.PathEscape(string(p)), "%2F", "/")), nil
}

func (p *rawPath) UnmarshalText(text []byte) error {
	s, err := url.PathUnescape(string(text))
	*p = rawPath(s)
	return err
}

// join returns the name of an entry of the folder dir.
func join(dir, base string) string {
	if dir == "" {
		return base
	}
	return dir + "/" + base
}

// split undoes [join].
func split(name string) (dir, base string) {
	i := strings.LastIndexByte(name, '/')
	return name[:max(i, 0)], name[i+1:]
}

func parent(name string) string {
	dir, _ := split(name)
	return dir
}

// below returns the rest of name after dir, if name is dir or lies in it.
func below(dir, name string) (string, bool) {
	rest, ok := strings.CutPrefix(name, dir)
	switch {
	case !ok:
		return "", false
	case rest == "" || dir == "" || dir == "/":
		return rest, true
	}
	return strings.CutPrefix(rest, "/")
}

func within(dir, name string) bool {
	_, ok := below(dir, name)
	return ok
}

// resolveAll returns the real forms of those paths that are not empty. A path
// that is a link gives two: what it points to, then the link itself.
func resolveAll(paths []string) []string {
	var resolved []string
	for _, p := range paths {
		if p == "" {
			continue
		}
		p = filepath.Clean(p)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(p)); err == nil {
			p = filepath.Join(dir, filepath.Base(p))
		}
		if target, err := filepath.EvalSymlinks(p); err == nil && target != p {
			resolved = append(resolved, target)
		}
		resolved = append(resolved, p)
	}
	return resolved
}
