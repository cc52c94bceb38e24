package image

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
)

// dockerHub is the registry of a name that has none.
const dockerHub = "docker.io"

// A Reference names an image: in an archive if Path is set, else in a registry.
type Reference struct {
	Path string // absolute

	Registry, Repository string
	Tag                  string // empty if Digest is set
	Digest               string
}

// grammar is that of the OCI distribution specification.
var grammar = sync.OnceValue(func() (g struct{ registry, repository, tag *regexp.Regexp }) {
	const part = `[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*`
	g.registry = regexp.MustCompile(`^([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?$`)
	g.repository = regexp.MustCompile(`^` + part + `(/` + part + `)*$`)
	g.tag = regexp.MustCompile(`^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$`)
	return g
})

// ParseReference reads a name such as python:3.13, or a path. The text alone
// decides which: a file that a project happens to hold never stands in for a name.
func ParseReference(text string) (Reference, error) {
	if isPath(text) {
		path, err := filepath.Abs(text)
		return Reference{Path: path}, err
	}
	var r Reference
	name, digest, pinned := strings.Cut(text, "@")
	r.Registry, r.Repository, r.Tag = dockerHub, name, "latest"
	if first, rest, ok := strings.Cut(name, "/"); ok && (strings.ContainsAny(first, ".:") || first == "localhost") {
		r.Registry, r.Repository = strings.ToLower(first), rest
	}
	if repository, tag, ok := strings.Cut(r.Repository, ":"); ok {
		r.Repository, r.Tag = repository, tag
	}
	var fault string
	switch g := grammar(); {
	case strings.Contains(text, "://"):
		fault = "it must not start with a scheme"
	case !g.registry.MatchString(r.Registry):
		fault = "its registry is no host name"
	case len(name) > 512 || !g.repository.MatchString(r.Repository):
		fault = "a name is made of lower-case letters and digits, with . _ - / between them"
	case !g.tag.MatchString(r.Tag):
		fault = "a tag is 1 to 128 letters, digits and . _ -"
	case pinned && !isDigest(digest):
		fault = "a digest is sha256: and 64 lower-case hex digits"
	}
	if fault != "" {
		return Reference{}, hint.Wrap(fmt.Errorf("%q names no image: %s", text, fault),
			"write it like python:3.13, registry.example.com/team/app:v2 or ./image.tar")
	}
	if r.Registry == "index."+dockerHub {
		r.Registry = dockerHub
	}
	if r.Registry == dockerHub && !strings.Contains(r.Repository, "/") {
		r.Repository = "library/" + r.Repository
	}
	if pinned {
		r.Tag, r.Digest = "", digest
	}
	return r, nil
}

func isPath(text string) bool {
	endsText := func(suffix string) bool { return strings.HasSuffix(text, suffix) }
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, ".") ||
		!strings.Contains(text, ":") && slices.ContainsFunc([]string{
			".tar", ".tgz", ".tar.gz", ".tar.zst", ".tar.xz", ".tar.bz2",
		}, endsText)
}

func isDigest(text string) bool {
	hex, ok := strings.CutPrefix(text, "sha256:")
	return ok && len(hex) == 64 && strings.Trim(hex, "0123456789abcdef") == ""
}

// String returns the full form, which parses to the same reference.
func (r Reference) String() string {
	if r.Digest != "" {
		return r.Registry + "/" + r.Repository + "@" + r.Digest
	}
	return cmp.Or(r.Path, r.Registry+"/"+r.Repository+":"+r.Tag)
}

// isLocal reports whether a host, with or without a port, is this machine.
func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	addr, _ := netip.ParseAddr(strings.Trim(host, "[]"))
	return host == "localhost" || addr.IsLoopback()
}
