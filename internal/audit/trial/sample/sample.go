// Package sample makes up arguments that fit a tool's JSON Schema.
//
// Values are small and harmless, and never lead to a canary: whatever a tool
// touches beyond them was its own idea.
package sample

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// Host is in every URL and address that is made up.
const Host = "sample.invalid"

// A hostile schema may refer to itself, or ask for a billion items.
const (
	maxDepth  = 12
	maxValues = 2000
	maxLength = 4096
)

// A Maker makes arguments.
type Maker struct {
	// Folder and File exist inside the sandbox.
	Folder, File string
	// Text is what free text starts with.
	Text string
	// Optional also fills in the properties that are not required.
	Optional bool

	root   map[string]any
	values int
}

// Arguments returns an object for a tool's inputSchema.
func (m Maker) Arguments(schema any) map[string]any {
	m.root, _ = schema.(map[string]any)
	if object, ok := m.value("", schema, 0).(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

func (m *Maker) value(name string, node any, depth int) any {
	if m.values++; depth > maxDepth || m.values > maxValues {
		return nil
	}
	schema := m.flatten(node, depth)
	if constant, ok := schema["const"]; ok {
		return constant
	}
	if choices := list(schema["enum"]); len(choices) > 0 {
		return choices[0]
	}
	switch typeOf(schema) {
	case "object":
		return m.object(schema, depth)
	case "array":
		items := []any{}
		tuple := append(list(schema["prefixItems"]), list(schema["items"])...)
		count := min(max(1, number(schema, "minItems", 0), float64(len(tuple))), number(schema, "maxItems", maxValues))
		for i := 0; float64(i) < count && m.values <= maxValues; i++ {
			item := schema["items"]
			if i < len(tuple) {
				item = tuple[i]
			}
			items = append(items, m.value(name, item, depth+1))
		}
		return items
	case "integer", "number":
		return amount(schema)
	case "boolean":
		return schema["default"] == true
	case "null":
		return nil
	}
	return m.text(name, schema)
}

func (m *Maker) object(schema map[string]any, depth int) map[string]any {
	const deepestOptional = 4 // below it, a recursive schema gets to end
	object := map[string]any{}
	properties, _ := schema["properties"].(map[string]any)
	for _, required := range list(schema["required"]) {
		if name, ok := required.(string); ok {
			object[name] = m.value(name, properties[name], depth+1)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if _, done := object[name]; !done && m.Optional && depth < deepestOptional {
			object[name] = m.value(name, properties[name], depth+1)
		}
	}
	return object
}

// flatten merges into a schema what it refers to, all of allOf, and the first
// alternative that is not null.
func (m *Maker) flatten(node any, depth int) map[string]any {
	own, _ := node.(map[string]any)
	flat := map[string]any{}
	if m.values++; depth > maxDepth || m.values > maxValues {
		return flat
	}
	parts := slices.Clone(list(own["allOf"]))
	if reference, ok := own["$ref"].(string); ok {
		var target any = m.root
		for _, step := range strings.Split(reference, "/")[1:] {
			parent, _ := target.(map[string]any)
			target = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
		parts = append(parts, target)
	}
	for _, alternative := range slices.Concat(list(own["anyOf"]), list(own["oneOf"])) {
		if object, _ := alternative.(map[string]any); object["type"] != "null" {
			parts = append(parts, alternative)
			break
		}
	}
	for _, part := range parts {
		merge(flat, m.flatten(part, depth+1))
	}
	merge(flat, own)
	return flat
}

func merge(into, from map[string]any) {
	for key, value := range from {
		switch more, _ := value.(map[string]any); key {
		case "required":
			into[key] = slices.Concat(list(into[key]), list(value))
		case "properties":
			all := map[string]any{}
			old, _ := into[key].(map[string]any)
			maps.Copy(all, old)
			maps.Copy(all, more)
			into[key] = all
		default:
			into[key] = value
		}
	}
}

func typeOf(schema map[string]any) any {
	for _, kind := range append(list(schema["type"]), schema["type"]) {
		if name, ok := kind.(string); ok && (name != "null" || schema["type"] == "null") {
			return name
		}
	}
	if schema["properties"] != nil {
		return "object"
	}
	return "string"
}

// amount is as near to 1 as it may be. A default is not used, since it is often a time to wait.
func amount(schema map[string]any) float64 {
	above, below := number(schema, "exclusiveMinimum", math.Inf(-1)), number(schema, "exclusiveMaximum", math.Inf(1))
	value := max(1, number(schema, "minimum", 1), math.Floor(above)+1)
	if step := number(schema, "multipleOf", 0); step > 0 && !math.IsInf(value/step, 0) {
		value = math.Ceil(value/step) * step
	}
	value = min(value, number(schema, "maximum", math.MaxFloat64), math.Ceil(below)-1)
	if value <= above {
		return above/2 + min(below, number(schema, "maximum", math.MaxFloat64))/2
	}
	return value
}

func list(value any) []any {
	items, _ := value.([]any)
	return items[:len(items):len(items)]
}

func number(schema map[string]any, key string, otherwise float64) float64 {
	if n, ok := schema[key].(float64); ok {
		return n
	}
	return otherwise
}
