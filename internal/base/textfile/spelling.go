package textfile

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A miscasedKey differs from a field's name by case alone. The decoder takes it
// for that field, so a stray Allow would silently replace allow.
type miscasedKey struct {
	at             unstable.Range
	written, meant string
}

// firstMiscased looks through a document that has been decoded into a value of
// type root. The keys of maps are their author's own, and may have any case.
func firstMiscased(parser *unstable.Parser, root reflect.Type) (bad *miscasedKey) {
	table := root
	for bad == nil && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			bad = miscasedIn(expression, table)
		} else {
			table, bad = follow(expression.Key(), root)
		}
	}
	return bad
}

// miscasedIn looks through a pair or a value that is decoded into type t.
func miscasedIn(node *unstable.Node, t reflect.Type) (bad *miscasedKey) {
	if node.Kind == unstable.KeyValue {
		if t, bad = follow(node.Key(), t); bad != nil {
			return bad
		}
		return miscasedIn(node.Value(), t)
	}
	for children := node.Children(); bad == nil && children.Next(); {
		bad = miscasedIn(children.Node(), t)
	}
	return bad
}

// follow returns the type that a dotted key leads to from t.
func follow(key unstable.Iterator, t reflect.Type) (reflect.Type, *miscasedKey) {
	for key.Next() {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		written := string(key.Node().Data)
		var meant string
		if meant, t = fieldFor(t, written); meant != written {
			return t, &miscasedKey{key.Node().Raw, written, meant}
		}
	}
	return t, nil
}

// fieldFor returns the name and type of the field that the decoder picks for key.
func fieldFor(t reflect.Type, key string) (string, reflect.Type) {
	if t.Kind() == reflect.Struct {
		lower := strings.ToLower(key)
		for _, field := range reflect.VisibleFields(t) {
			tag, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if field.IsExported() && cmp.Or(tag, strings.ToLower(field.Name)) == lower {
				return lower, field.Type
			}
		}
	}
	return key, reflect.TypeFor[any]()
}
