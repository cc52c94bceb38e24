package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// combining matches the keywords under which a looser part can make a stricter whole.
var combining = regexp.MustCompile(`"(not|oneOf|allOf|if|contains|patternProperties)":`)

type jsonComparison struct {
	name     string
	combined bool
	changes  []Change
}

func compareJSON(before, after *JSON) []Change {
	text, _ := json.Marshal([]any{before.document, after.document}) // both came from JSON
	c := jsonComparison{name: after.name, combined: combining.Match(text), changes: []Change{}}
	c.schema("", before.document, after.document)
	for _, rule := range after.rules {
		if !slices.ContainsFunc(before.rules, func(old compiledRule) bool {
			return old.Expression == rule.Expression
		}) {
			c.note("", true, "has the new rule "+rule.Expression)
		}
	}
	return c.changes
}

func (c *jsonComparison) note(path string, breaking bool, what string) {
	c.changes = append(c.changes, Change{cmp.Or(strings.TrimSuffix(path, "."), c.name), what, breaking || c.combined})
}

func keysOfBoth(a, b object) []string {
	both := object{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return slices.Sorted(maps.Keys(both))
}

func (c *jsonComparison) schema(path string, before, after object) {
	for _, keyword := range keysOfBoth(before, after) {
		old, next := before[keyword], after[keyword]
		oldObject, _ := old.(object)
		nextObject, _ := next.(object)
		objects := oldObject != nil && nextObject != nil
		switch {
		case reflect.DeepEqual(old, next):
		case slices.Contains([]string{"title", "description", "examples", "default", "$comment"}, keyword):
		case objects && keyword == "items":
			c.schema(path, oldObject, nextObject)
		case objects && slices.Contains([]string{"properties", "$defs", "definitions"}, keyword):
			open := before["additionalProperties"] != nil && before["additionalProperties"] != false
			c.members(path, oldObject, nextObject, open)
		default:
			c.note(path, !loosens(keyword, old, next), "has another "+keyword)
		}
	}
}

func (c *jsonComparison) members(path string, before, after object, open bool) {
	for _, name := range keysOfBoth(before, after) {
		old, _ := before[name].(object)
		next, _ := after[name].(object)
		switch {
		case before[name] == nil:
			c.note(path+name, open, "is new")
		case after[name] == nil:
			c.note(path+name, true, "was removed")
		case old != nil && next != nil:
			c.schema(path+name+".", old, next)
		case !reflect.DeepEqual(before[name], after[name]):
			c.note(path+name, true, "has another schema")
		}
	}
}

// loosens reports whether a keyword's new value, which is nil if it is gone, accepts all that the old did.
func loosens(keyword string, old, next any) bool {
	switch keyword {
	case "required":
		return allAmong(next, old)
	case "enum":
		return next == nil || old != nil && allAmong(old, next)
	case "pattern", "format":
		return next == nil
	case "minimum", "exclusiveMinimum", "minLength", "minItems":
		return next == nil || notAbove(next, old)
	case "maximum", "exclusiveMaximum", "maxLength", "maxItems":
		return next == nil || notAbove(old, next)
	}
	return false
}

func allAmong(part, whole any) bool {
	some, _ := part.([]any)
	all, _ := whole.([]any)
	return !slices.ContainsFunc(some, func(a any) bool {
		return !slices.ContainsFunc(all, func(b any) bool { return reflect.DeepEqual(a, b) })
	})
}

func notAbove(a, b any) bool {
	x, _ := a.(json.Number)
	y, _ := b.(json.Number)
	low, lowOK := new(big.Rat).SetString(x.String())
	high, highOK := new(big.Rat).SetString(y.String())
	return lowOK && highOK && low.Cmp(high) <= 0
}
