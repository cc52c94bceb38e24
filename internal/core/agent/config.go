package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// A Config is a JSON or TOML settings file that is rebuilt for the sandbox. What
// the agent changes in it never comes home, since it is not the user's file.
type Config struct {
	Path string `toml:"path"`
	// Keep, if set, lists the only top-level keys that come in; Drop lists keys
	// that never do. Values that look like secrets are dropped at any depth.
	Keep []string `toml:"keep"`
	Drop []string `toml:"drop"`
	// Set is merged over what is left.
	Set map[string]any `toml:"set"`
}

type document = map[string]any

type format struct {
	decode func([]byte, any) error
	encode func(any) ([]byte, error)
}

func formatOf(path string) (format, bool) {
	switch filepath.Ext(path) {
	case ".json":
		return format{json.Unmarshal, func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "  ") }}, true
	case ".toml":
		return format{toml.Unmarshal, toml.Marshal}, true
	}
	return format{decode: json.Unmarshal}, false
}

// readDocument reads one of the user's files. A missing or blank one is empty.
func readDocument(path string) (document, error) {
	data, err := textfile.Read(path, maxConfig)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(string(data)) == "" {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var d document
	format, _ := formatOf(path)
	if format.decode(data, &d) != nil { // the decoder's error may quote a secret
		return nil, fmt.Errorf("%q is not well-formed", path)
	}
	return d, nil
}

func valueAt(d document, field string) any {
	var value any = d
	for key := range strings.SplitSeq(field, ".") {
		table, _ := value.(document)
		value = table[key]
	}
	return value
}

func textAt(d document, field string) string {
	text, _ := valueAt(d, field).(string)
	return strings.TrimSpace(text)
}

// build returns the file for the sandbox, made from the user's own. known
// lists the values of the host's logins.
func (c Config) build(own document, known []string, expand func(string) string) ([]byte, error) {
	maps.DeleteFunc(own, func(key string, _ any) bool {
		return slices.Contains(c.Drop, key) || c.Keep != nil && !slices.Contains(c.Keep, key)
	})
	clean, _ := scrub("", own, known)
	format, _ := formatOf(c.Path)
	return format.encode(merge(clean, c.Set, expand))
}

// scrub returns value without the texts in it that look like secrets, and
// whether anything of it is left.
func scrub(key string, value any, known []string) (any, bool) {
	switch value := value.(type) {
	case string:
		holdsLogin := slices.ContainsFunc(known, func(secret string) bool { return strings.Contains(value, secret) })
		return value, !holdsLogin && !secrets.Likely(key, value)
	case []any:
		kept := []any{}
		for _, item := range value {
			if item, ok := scrub(key, item, known); ok {
				kept = append(kept, item)
			}
		}
		return kept, true
	case document:
		kept := make(document)
		for key, item := range value {
			if item, ok := scrub(key, item, known); ok {
				kept[key] = item
			}
		}
		return kept, true
	}
	return value, true
}

// merge lays over on base, table by table, and expands the variables in over.
func merge(base, over any, expand func(string) string) any {
	switch over := over.(type) {
	case string:
		return expand(over)
	case []any:
		list := make([]any, len(over))
		for i, item := range over {
			list[i] = merge(nil, item, expand)
		}
		return list
	case document:
		table, _ := base.(document)
		if table == nil {
			table = make(document)
		}
		for key, item := range over {
			table[expand(key)] = merge(table[expand(key)], item, expand)
		}
		return table
	}
	return over
}
