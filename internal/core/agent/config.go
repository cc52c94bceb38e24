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
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// A Config is a JSON, TOML or YAML settings file that is rebuilt for the sandbox. What
// the agent changes in it never comes home, since it is not the user's file.
type Config struct {
	Path string `toml:"path"`
	// Keep, if set, lists the only top-level keys that come in; Drop lists keys
	// that never do. Values that look like secrets are dropped at any depth.
	Keep []string `toml:"keep"`
	Drop []string `toml:"drop"`
	// Set is merged over what is left.
	Set map[string]any `toml:"set"`
	// Servers, if set, has the user's MCP servers come in.
	Servers Servers `toml:"mcp"`

	// handled lists keys that are dropped without a word, because Airlock does
	// their job outside or they have none inside.
	handled []string
}

type document = map[string]any

type format struct {
	decode func([]byte, any) error
	encode func(any) ([]byte, error)
}

func formatOf(path string) (format, bool) {
	switch filepath.Ext(path) {
	case ".yml", ".yaml":
		return format{yaml.Unmarshal, yaml.Marshal}, true
	case ".json", ".jsonc":
		return format{unmarshalJSON, func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "  ") }}, true
	case ".toml":
		return format{textfile.UnmarshalTOML, toml.Marshal}, true
	}
	return format{decode: json.Unmarshal}, false
}

// unmarshalJSON allows comments, as several agents do.
func unmarshalJSON(data []byte, into any) error { return json.Unmarshal(jsonc.ToJSON(data), into) }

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

func tableAt(d document, field string) document {
	table, _ := valueAt(d, field).(document)
	return table
}

func textAt(d document, field string) string {
	text, _ := valueAt(d, field).(string)
	return strings.TrimSpace(text)
}

// clean returns what may come in of one of the user's files, and names the rest.
// Place is where the user would look for it.
func (d *draft) clean(c Config, own document, place string) document {
	kept := make(document)
	for _, key := range slices.Sorted(maps.Keys(own)) {
		switch {
		case key == c.Servers.Field:
			kept[key] = d.carryServers(c.Servers, tableAt(own, key), place)
		case slices.Contains(c.handled, key), c.Keep != nil && !slices.Contains(c.Keep, key):
		case slices.Contains(c.Drop, key):
			d.leaveOut(key, place)
		default:
			if value, ok := d.scrub(key, own[key], place); ok {
				kept[key] = value
			}
		}
	}
	return kept
}

// scrub returns the value of a field without the texts in it that look like
// secrets, and whether anything of it is left.
func (d *draft) scrub(field string, value any, place string) (any, bool) {
	switch value := value.(type) {
	case string:
		if d.isSecret(field[strings.LastIndexByte(field, '.')+1:], value) {
			d.leaveOut("a secret under "+field, place)
			return nil, false
		}
	case []any:
		kept := []any{}
		for _, item := range value {
			if item, ok := d.scrub(field, item, place); ok {
				kept = append(kept, item)
			}
		}
		return kept, true
	case document:
		kept := make(document)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if item, ok := d.scrub(field+"."+key, value[key], place); ok {
				kept[key] = item
			}
		}
		return kept, true
	}
	return value, true
}

func (d *draft) isSecret(name, value string) bool {
	return secrets.Likely(name, value) ||
		slices.ContainsFunc(d.keys, func(key string) bool {
			return len(key) >= minSecret &&
				strings.Contains(value, key)
		})
}

// addConfig writes settings at a path inside, in the format that its name has.
func (d *draft) addConfig(path string, settings any) error {
	format, _ := formatOf(path)
	data, err := format.encode(settings)
	if err != nil {
		return fmt.Errorf("cannot write %s for %s: %w", path, d.profile.Name, err)
	}
	d.addFile(path, data)
	return nil
}

// overlay lays over on base, table by table.
func overlay(base any, over document) document {
	return merge(base, over, strings.Clone).(document)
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
