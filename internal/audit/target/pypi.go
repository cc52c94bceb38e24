package target

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
)

// A release is the part of the answer of PyPI's JSON API that is needed here.
type release struct {
	Info struct{ Version string }
	URLs []distribution
}

type distribution struct {
	Filename, URL string
	Digests       struct{ SHA256 string }
}

// Index returns the URL of the user's index of Python packages. As with npm, a project's is not read.
func Index() string {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	index := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"), os.Getenv("PIP_INDEX_URL"))
	for _, file := range []string{"uv/uv.toml", "pip/pip.conf", "../.pip/pip.conf"} {
		index = cmp.Or(index, readKeys(filepath.Join(config, file))["index-url"])
	}
	return strings.TrimSuffix(cmp.Or(index, "https://pypi.org/simple"), "/") + "/"
}

var projectSpec = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)(?:(?:==|@)([\w!+][\w.!+-]*))?$`)
})

// fetchProject gets the file that an installer would take, without one.
func (t *Target) fetchProject(ctx context.Context, spec string) error {
	parts := projectSpec().FindStringSubmatch(spec)
	if parts == nil {
		return hint.Wrap(fmt.Errorf("%q is not the name of a Python package", spec),
			"write pypi:NAME or pypi:NAME==VERSION; ranges and extras are not supported")
	}
	index, err := url.Parse(Index())
	if err != nil {
		return hint.New("the index of Python packages is not a URL", "check PIP_INDEX_URL and UV_DEFAULT_INDEX")
	}
	address := index.JoinPath("..", "pypi", parts[1], strings.TrimPrefix(parts[2], "latest"), "json")
	data, err := download(ctx, address.String(), nil, maxMetadata)
	var known release
	if err == nil {
		err = json.Unmarshal(data, &known)
	}
	if err != nil {
		return hint.Wrap(err, "check the name and the version with: pip index versions %s", parts[1])
	}
	if len(known.URLs) == 0 {
		return hint.New("this release has no files", "name another as pypi:NAME==VERSION")
	}
	file := slices.MaxFunc(known.URLs, func(a, b distribution) int { return a.fit() - b.fit() })
	if address, err = address.Parse(file.URL); err != nil {
		return err
	}
	if data, err = download(ctx, address.String(), nil, maxDownload); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sha256.Sum256(data)) != file.Digests.SHA256 {
		return hint.New("the file does not have the digest that the index gives for it",
			"try again, and do not install it if this stays so")
	}
	err = t.place(path.Base(file.Filename), data, 0o644)
	t.Kind, t.Resolved = "pypi", known.Info.Version
	return err
}

// fit ranks files as installers do: a wheel for this machine, one for any, the source.
func (d distribution) fit() int {
	system := map[string]string{"linux": "linux", "darwin": "macosx"}[runtime.GOOS]
	machines := map[string][]string{"amd64": {"x86_64"}, "arm64": {"aarch64", "arm64"}}[runtime.GOARCH]
	platform := d.Filename[strings.LastIndexByte(d.Filename, '-')+1:]
	has := func(word string) bool { return strings.Contains(platform, word) }
	switch {
	case !has(".whl"):
		return 1
	case platform == "any.whl":
		return 2
	case has(system) && !has("musl") && (has("universal") || slices.ContainsFunc(machines, has)):
		return 3
	}
	return 0
}
