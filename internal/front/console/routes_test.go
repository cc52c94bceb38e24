package console

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// members returns the JSON type of each member that a body may have.
func members(body reflect.Type) map[string]string {
	found := map[string]string{}
	for _, field := range reflect.VisibleFields(body) {
		if field.Anonymous {
			continue
		}
		kind := field.Type.Kind()
		if kind == reflect.Pointer {
			kind = field.Type.Elem().Kind()
		}
		found[field.Tag.Get("json")] = map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Slice: "array"}[kind]
	}
	return found
}

// The answers are held to the description in test/console.
func TestTheDescriptionHasExactlyTheRoutesParametersAndBodies(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	unserved := map[string]*openapi3.Operation{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			unserved[method+" "+path] = op
		}
	}
	for _, route := range new(server).routes() {
		op := unserved[route.pattern]
		if delete(unserved, route.pattern); op == nil {
			t.Errorf("%s is not described", route.pattern)
			continue
		}
		var texts, numbers []string
		for _, p := range op.Parameters {
			if p.Value.In == "query" && p.Value.Schema.Value.Type.Is("integer") {
				numbers = append(numbers, p.Value.Name)
			} else if p.Value.In == "query" {
				texts = append(texts, p.Value.Name)
			}
		}
		if !slices.Equal(texts, route.texts) || !slices.Equal(numbers, route.numbers) {
			t.Errorf("%s takes %q and %q, and is described with %q and %q", route.pattern, route.texts, route.numbers, texts, numbers)
		}
		taken, described := map[string]string{}, map[string]string{}
		if route.body != nil {
			taken = members(route.body)
		}
		if op.RequestBody != nil {
			for name, member := range op.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties {
				described[name] = strings.Join(member.Value.Type.Slice(), " ")
			}
		}
		if !maps.Equal(taken, described) {
			t.Errorf("%s takes %v, and is described with %v", route.pattern, taken, described)
		}
	}
	for pattern := range unserved {
		t.Errorf("%s is described, and has no handler", pattern)
	}
}
