package recon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/airlock/airlock/internal/base/textfile"
)

// A node is a value of a JSON, YAML or TOML document with the line it is on.
// Duplicate keys are all kept, since readers differ on which one wins. The
// methods accept nil, so that paths can be followed without checks.
type node struct {
	key, value string
	line       int
	kids       []*node
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.kids
}

// get returns the last child with a key, as JavaScript would.
func (n *node) get(key string) *node {
	for _, child := range slices.Backward(n.children()) {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) text(key string) string {
	if child := n.get(key); child != nil {
		return child.value
	}
	return ""
}

func (n *node) list() []string {
	var values []string
	for _, child := range n.children() {
		values = append(values, child.value)
	}
	return values
}

func (n *node) strings() map[string]string {
	values := map[string]string{}
	for _, child := range n.children() {
		values[child.key] = child.value
	}
	return values
}

// argv returns a server's "command", a string or a list, with its "args".
func (n *node) argv() []string {
	if command := n.text("command"); command != "" {
		return append([]string{command}, n.get("args").list()...)
	}
	return n.get("command").list()
}

var errTooComplex = errors.New("it nests too deeply or has too many values")

// parseJSON reads JSON that may have comments and trailing commas. With an error
// it returns what came before.
func parseJSON(file *File) (*node, error) {
	decoder := json.NewDecoder(bytes.NewReader(StandardJSON(file.Text)))
	decoder.UseNumber()
	nodes := 0
	var read func(into *node, depth int) error
	read = func(into *node, depth int) error {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		if nodes++; depth > maxManifestDepth || nodes > maxManifestNodes {
			return errTooComplex
		}
		into.line, _ = file.Position(int(decoder.InputOffset()) - 1)
		opening, isContainer := token.(json.Delim)
		if !isContainer {
			if token != nil {
				into.value = fmt.Sprint(token)
			}
			return nil
		}
		for decoder.More() {
			child := new(node)
			if opening == '{' {
				if token, err = decoder.Token(); err != nil {
					return err
				}
				child.key, _ = token.(string)
			}
			into.kids = append(into.kids, child)
			if err := read(child, depth+1); err != nil {
				return err
			}
		}
		_, err = decoder.Token()
		return err
	}
	tree := new(node)
	return tree, read(tree, 0)
}

// StandardJSON overwrites comments and trailing commas with spaces, so that
// offsets stay as they were.
func StandardJSON(text string) []byte {
	data := []byte(text)
	comma := -1 // the last comma, while only blanks have followed it
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			comma = -1
		case strings.HasPrefix(text[i:], "//"):
			i = blankThrough(data, i, "\n")
		case strings.HasPrefix(text[i:], "/*"):
			i = blankThrough(data, i, "*/")
		case c == ',':
			comma = i
		case (c == '}' || c == ']') && comma >= 0:
			data[comma], comma = ' ', -1
		case c > ' ':
			comma = -1
		}
	}
	return data
}

// blankThrough blanks the comment at start, and returns the index of its last byte.
func blankThrough(data []byte, start int, closer string) int {
	end := len(data)
	if n := bytes.Index(data[start+2:], []byte(closer)); n >= 0 {
		end = start + 2 + n + len(closer)
	}
	for i := start; i < end; i++ {
		data[i] = ' '
	}
	return end - 1
}

// parseTOML takes a value's line from where its text first appears, because the
// decoder keeps no positions.
func parseTOML(file *File) (*node, error) {
	if len(file.Text) > maxFrontmatter {
		return nil, errTooComplex
	}
	var document map[string]any
	if err := textfile.UnmarshalTOML([]byte(file.Text), &document); err != nil {
		return nil, err
	}
	var convert func(key string, value any) *node
	convert = func(key string, value any) *node {
		n := &node{key: key, line: 1}
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				n.kids = append(n.kids, convert(key, value[key]))
			}
		case []any:
			for _, item := range value {
				n.kids = append(n.kids, convert("", item))
			}
		default:
			n.value = fmt.Sprint(value)
			n.line, _ = file.Position(max(0, strings.Index(file.Text, `"`+n.value+`"`),
				strings.Index(file.Text, "'"+n.value+"'")))
		}
		return n
	}
	return convert("", document), nil
}

// parseYAML reads text that starts on the line after linesBefore.
func parseYAML(text string, linesBefore int) (*node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	nodes := 0
	var convert func(key string, from *yaml.Node, depth int) *node
	convert = func(key string, from *yaml.Node, depth int) *node {
		if from.Alias != nil {
			from = from.Alias
		}
		n := &node{key: key, value: from.Value, line: from.Line + linesBefore}
		if nodes++; depth > maxManifestDepth {
			nodes = maxManifestNodes
		}
		for i := 0; i < len(from.Content) && nodes < maxManifestNodes; i++ {
			childKey := ""
			if from.Kind == yaml.MappingNode {
				childKey = from.Content[i].Value
				i++
			}
			n.kids = append(n.kids, convert(childKey, from.Content[i], depth+1))
		}
		return n
	}
	tree := convert("", document.Content[0], 0)
	if nodes >= maxManifestNodes {
		return nil, errTooComplex
	}
	return tree, nil
}
