package mcp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Definition is a tool as a server lists it.
type Definition struct {
	Name string
	// Digest covers every field, whatever the order of keys and the spacing.
	Digest string
	Fields map[string]any
}

// Define reads one item of a list of tools.
func Define(item json.RawMessage) (Definition, error) {
	var fields map[string]any
	if err := json.Unmarshal(item, &fields); err != nil {
		return Definition{}, fmt.Errorf("a tool is not an object: %w", err)
	}
	canonical, err := json.Marshal(fields)
	name, _ := fields["name"].(string)
	return Definition{name, Digest(canonical), fields}, err
}

// Digest returns the SHA-256 of something that a server said, in hex.
func Digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// Text returns every key and string of a JSON value, a paragraph each: all that
// a model would read of it.
func Text(value any) string {
	var text strings.Builder
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case string:
			text.WriteString(value + "\n\n")
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(key)
				walk(value[key])
			}
		}
	}
	walk(value)
	return text.String()
}
