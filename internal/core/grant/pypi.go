package grant

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/credential"
)

const pypiHome = "https://pypi.org/simple/"

// An indexSetting names one or more indexes, in a variable or else under a key of pip.conf.
type indexSetting struct{ variable, key string }

var indexSettings = [...]indexSetting{
	{"PIP_INDEX_URL", "index-url"}, {"PIP_EXTRA_INDEX_URL", "extra-index-url"},
	{"UV_DEFAULT_INDEX", ""}, {"UV_INDEX_URL", ""}, {"UV_EXTRA_INDEX_URL", ""},
}

// readIndexes maps the variables of pip and uv to the user's indexes, and never a project's.
func readIndexes(env credential.Environ) (map[string][]string, error) {
	home, values := env.Get("HOME"), map[string]string{}
	for _, file := range []string{
		"/etc/pip.conf", filepath.Join(home, ".pip/pip.conf"),
		filepath.Join(home, "Library/Application Support/pip/pip.conf"),
		filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "pip/pip.conf"),
		env.Get("PIP_CONFIG_FILE"),
	} {
		if err := readINI(file, values); err != nil {
			return nil, err
		}
	}
	indexes := map[string][]string{}
	for _, setting := range indexSettings {
		indexes[setting.variable] = strings.Fields(cmp.Or(env.Get(setting.variable), values[setting.key],
			values[strings.ReplaceAll(setting.key, "-", "_")]))
	}
	return indexes, nil
}

// addPyPI grants the indexes that the user has a login for: all of them, or those at or below the targets.
func (s *Set) addPyPI(targets []string) error {
	indexes, err := readIndexes(s.config.Environ)
	if err != nil {
		return err
	}
	var private []string
	for _, setting := range indexSettings {
		var inside []string
		for _, text := range indexes[setting.variable] {
			address, err := parseURL(text)
			if err != nil {
				return err
			}
			if inside = append(inside, bare(address)); s.hasLogin(address) {
				private = append(private, text)
			}
		}
		if inside != nil {
			s.set(setting.variable, strings.Join(inside, " "))
		}
	}
	granted, err := selectURLs(private, targets, append(indexes["PIP_INDEX_URL"], pypiHome)[0])
	if err != nil {
		return err
	}
	for _, address := range granted {
		if err := s.addRegistry("pypi", address, &registry{indexRoot(address), readOnly},
			s.config.Environ.Netrc(address.Host)); err != nil {
			return err
		}
	}
	return nil
}

// indexRoot returns the path below which an index keeps its files too, which is the one above its "simple".
func indexRoot(index *url.URL) path {
	root := pathOf(index.Path)
	if last := len(root) - 1; last >= 0 && slices.Contains([]string{"simple", "+simple"}, root[last]) {
		return root[:last]
	}
	return root
}
