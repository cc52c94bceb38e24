package schema

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/airlock/airlock/internal/base/hint"
)

// A JSON is a [Schema] for a JSON Schema with CEL rules. It is stricter than the
// standard in two ways: formats are checked, and an object that lists its
// properties takes no others unless it says so.
type JSON struct {
	name, digest string
	document     object
	root         *jsonschema.Schema // to read, never to validate with
	validators   sync.Pool          // of *validator
	rules        []compiledRule
	caps         Caps
}

// CompileJSON compiles a JSON Schema for an object. Name stands in for a
// missing title. A $ref reaches no other file and no host.
func CompileJSON(name string, text []byte, rules []Rule, caps Caps) (*JSON, error) {
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	document, ok := parsed.(object)
	if kind, typed := document["type"]; !ok || typed && kind != "object" {
		return nil, hint.New("the schema does not describe an object", "put the value in a property of one")
	}
	first, err := newValidator(document)
	if err != nil {
		return nil, fmt.Errorf("cannot compile the schema: %w", err)
	}
	s := &JSON{name: cmp.Or(first.root.Title, name), document: document, root: first.root, caps: caps}
	s.validators.New = func() any {
		another, _ := newValidator(document) // it has compiled once
		return another
	}
	s.validators.Put(first)
	if s.rules, err = compileRules(rules, caps.Cost); err != nil {
		return nil, err
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode([]any{document, rules}); err != nil {
		return nil, err
	}
	s.digest = hex.EncodeToString(digest.Sum(nil))
	return s, nil
}

// Name implements [Schema].
func (s *JSON) Name() string { return s.name }

// Digest implements [Schema].
func (s *JSON) Digest() string { return s.digest }

// JSONSchema implements [Schema].
func (s *JSON) JSONSchema() map[string]any {
	described := maps.Clone(s.document)
	described["type"] = "object" // which MCP demands, and a union or a $ref leaves out
	return described
}

// Canonical implements [Schema].
func (s *JSON) Canonical(text []byte) ([]byte, *Violation) {
	if v := scan(text, s.caps); v != nil {
		return nil, v
	}
	value, v := parseValue(text)
	if v != nil {
		return nil, v
	}
	if _, ok := value.(object); !ok {
		return nil, violation("type", "", "the message must be a JSON object")
	}
	canonical, v := appendJSON(make([]byte, 0, len(text)), value)
	if v != nil {
		return nil, v
	}
	if v := cmp.Or(s.caps.checkCanonical(canonical), s.validate(value)); v != nil {
		return nil, v
	}
	if v := s.applyRules(value); v != nil {
		return nil, v
	}
	return canonical, nil
}

// overBudget is the panic that ends a validation, which the library has no other way to stop.
type overBudget struct{}

func (s *JSON) validate(value any) (v *Violation) {
	validator := s.validators.Get().(*validator)
	defer s.validators.Put(validator)
	defer func() {
		if cause := recover(); cause == (overBudget{}) {
			v = s.caps.tooCostly()
		} else if cause != nil {
			panic(cause)
		}
	}()
	validator.steps = s.caps.Cost
	if err := validator.root.Validate(value); err != nil {
		return validator.explain(err)
	}
	return unlistedKey(value, nil, []*jsonschema.Schema{validator.root})
}

// A validator checks one message at a time, and counts its steps: a union that
// holds itself can take time that doubles with each level of the message.
type validator struct {
	root  *jsonschema.Schema
	names map[string]bool // of properties, anywhere in the schema
	steps uint64          // that are left
}

func newValidator(document object) (_ *validator, err error) {
	const location = "airlock:///schema.json"
	v := &validator{names: map[string]bool{}}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertFormat()
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "airlock:///steps", Compile: v.attach})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	v.root, err = compiler.Compile(location)
	return v, err
}

// attach is called for each subschema.
func (v *validator) attach(_ *jsonschema.CompilerContext, subschema map[string]any) (jsonschema.SchemaExt, error) {
	properties, _ := subschema["properties"].(object)
	for name := range properties {
		v.names[name] = true
	}
	return v, nil
}

// Validate implements [jsonschema.SchemaExt].
func (v *validator) Validate(*jsonschema.ValidatorContext, any) {
	if v.steps == 0 {
		panic(overBudget{})
	}
	v.steps--
}

// explain picks the failure that lies deepest in the message. Of a union's
// branches, that is usually the one that was meant.
func (v *validator) explain(err error) *Violation {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return violation("rule_error", "", "%v", err)
	}
	failure = deepest(failure)
	rule := "schema"
	if keywords := failure.ErrorKind.KeywordPath(); len(keywords) > 0 {
		rule = strings.Replace(keywords[0], "additionalProperties", "unknown_field", 1)
	}
	// The other parts of the path are the sender's text.
	path := slices.DeleteFunc(slices.Clone(failure.InstanceLocation), func(name string) bool { return !v.names[name] })
	detail := failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	return violation(rule, strings.Join(path, "."), "%s", detail)
}

func deepest(failure *jsonschema.ValidationError) *jsonschema.ValidationError {
	found := failure
	for i, cause := range failure.Causes {
		if cause = deepest(cause); i == 0 || len(cause.InstanceLocation) > len(found.InstanceLocation) {
			found = cause
		}
	}
	return found
}

// compilePattern prefers RE2, whose time is linear. Zod's pattern for an email
// address, among others, looks ahead, and needs an engine that backtracks.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matched, err := b.Regexp.MatchString(text)
	if err != nil {
		panic(overBudget{})
	}
	return matched
}
