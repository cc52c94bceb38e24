package textfile

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// An unknownKey names no field. The decoder passes over such a key, or, if it
// differs from a field's name by case alone, takes it for that field: a stray
// Allow would silently replace allow.
type unknownKey struct {
	at    unstable.Range
	path  []string
	meant string // the field's name, if only the case is wrong
}

// firstUnknown looks through a document for a value of type root. The keys of
// maps are their author's own, and may have any case.
func firstUnknown(parser *unstable.Parser, root reflect.Type) (bad *unknownKey) {
	table, header := root, []string(nil)
	for bad == nil && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind != unstable.KeyValue {
			table, bad = follow(expression, root)
			header = keyOf(expression)
		} else if bad = unknownIn(expression, table); bad != nil {
			bad.path = append(header, bad.path...)
		}
	}
	return bad
}

// unknownIn looks through a pair or a value that is decoded into type t.
func unknownIn(node *unstable.Node, t reflect.Type) (bad *unknownKey) {
	if node.Kind == unstable.KeyValue {
		if t, bad = follow(node, t); bad != nil {
			return bad
		}
		if bad = unknownIn(node.Value(), t); bad != nil {
			bad.path = append(keyOf(node), bad.path...)
		}
		return bad
	}
	for children := node.Children(); bad == nil && children.Next(); {
		bad = unknownIn(children.Node(), t)
	}
	return bad
}

// follow returns the type that a node's dotted key leads to from t.
func follow(node *unstable.Node, t reflect.Type) (reflect.Type, *unknownKey) {
	for key, n := node.Key(), 1; key.Next(); n++ {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		switch written := string(key.Node().Data); t.Kind() {
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			var meant string
			if meant, t = fieldFor(t, written); t == nil {
				start := node.Key()
				start.Next()
				return nil, &unknownKey{start.Node().Raw, keyOf(node), ""}
			} else if meant != written {
				return nil, &unknownKey{key.Node().Raw, keyOf(node)[:n], meant}
			}
		}
	}
	return t, nil
}

// fieldFor returns the name and type of the field that the decoder picks for key, or a nil type.
func fieldFor(t reflect.Type, key string) (string, reflect.Type) {
	lower := strings.ToLower(key)
	for _, field := range reflect.VisibleFields(t) {
		tag, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		named := field.IsExported() && tag != "-" && (tag != "" || !field.Anonymous)
		if named && cmp.Or(tag, strings.ToLower(field.Name)) == lower {
			return lower, field.Type
		}
	}
	return "", nil
}
