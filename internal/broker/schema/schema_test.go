package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const header = `syntax = "proto3";
package shop;
import "buf/validate/validate.proto";
import "airlock/rules.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
`

const everything = `
enum Reason { NONE = 0; LATE = 1; }
message Part { string name = 1; Part inner = 2; }
message M {
  string order_id = 1 [(buf.validate.field).ignore = IGNORE_IF_ZERO_VALUE, (buf.validate.field).string.pattern = "^[A-Z][0-9]{3}$"];
  int64 cents = 2 [(buf.validate.field).int64.gte = 0];
  optional string path = 3 [(buf.validate.field).string.(airlock.relative_path) = true];
  optional string url = 4 [(buf.validate.field).string = {[airlock.url_hosts]: ["shop.example", "*.cdn.example"]}];
  optional string word = 5 [(buf.validate.field).string.(airlock.shell_safe) = true];
  string note = 6;
  Reason reason = 7;
  double ratio = 8;
  map<string, int32> counts = 9 [(buf.validate.field).map.values.int32.gt = 0];
  repeated Part parts = 10;
  bytes blob = 11;
  google.protobuf.Timestamp at = 12;
  google.protobuf.Struct extra = 13;
}`

func tryCompile(t testing.TB, source string) (*Proto, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.proto")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return compileProto(t.Context(), path, "shop.M", DefaultCaps())
}

func compile(t testing.TB, source string) *Proto {
	t.Helper()
	s, err := tryCompile(t, header+source)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var refusals = []struct{ text, rule string }{
	{`{"note":"` + strings.Repeat("a", 64<<10) + `"}`, "max_bytes"},
	{strings.Repeat("[", 60000), "max_depth"},
	{`{"parts":[` + strings.Repeat(`{},`, 1024) + `{}]}`, "max_fields"},
	{``, "syntax"},
	{`{"note":`, "syntax"},
	{"{\"note\":\"\xff\"}", "syntax"},
	{`{} {}`, "trailing_data"},
	{`{}x`, "trailing_data"},
	{`[]`, "type"},
	{`null`, "type"},
	{`{"cents":"many"}`, "type"},
	{`{"cents":1.5}`, "type"},
	{`{"note":"\ud800"}`, "type"},
	{`{"from":"payer"}`, "unknown_field"},
	{`{"Note":"a"}`, "unknown_field"},
	{`{"parts":[{"x":1}]}`, "unknown_field"},
	{`{"note":"a","note":"b"}`, "duplicate_field"},
	{`{"note":null,"n\u006fte":"b"}`, "duplicate_field"},
	{`{"order_id":"A123","orderId":"B123"}`, "duplicate_field"},
	{`{"counts":{"a":1,"a":2}}`, "duplicate_field"},
	{`{"extra":{"a":1,"a":2}}`, "duplicate_field"},
	{`{"note":"a\u200bb"}`, "invisible_character"},
	{"{\"note\":\"a\u202eb\"}", "invisible_character"},
	{`{"note":"\udb40\udc41"}`, "invisible_character"},
	{`{"note":"a\ufe0f"}`, "invisible_character"},
	{`{"note":"\u001b[2J"}`, "invisible_character"},
	{`{"counts":{"\u200d":1}}`, "invisible_character"},
	{`{"extra":{"a":["\u3164"]}}`, "invisible_character"},
	{`{"note":"a\ufffc"}`, "invisible_character"},
	{`{"note":"a\u200a"}`, "invisible_character"},
	{`{"note":"a\ud834\udd59"}`, "invisible_character"},
	{`{"reason":77}`, "enum.defined_only"},
	{`{"ratio":"NaN"}`, "not_finite"},
	{`{"cents":-1}`, "int64.gte"},
	{`{"order_id":"A123; reboot"}`, "string.pattern"},
	{`{"order_id":"A123\n"}`, "string.pattern"},
	{`{"path":"../x"}`, "airlock.relative_path"},
	{`{"path":"a/../../x"}`, "airlock.relative_path"},
	{`{"path":"/etc/x"}`, "airlock.relative_path"},
	{`{"path":"a\\..\\x"}`, "airlock.relative_path"},
	{`{"path":"%2e%2e/x"}`, "airlock.relative_path"},
	{`{"path":"-rf"}`, "airlock.relative_path"},
	{`{"path":".git/config"}`, "airlock.relative_path"},
	{`{"path":""}`, "airlock.relative_path"},
	{`{"url":"http://shop.example/"}`, "airlock.url_hosts"},
	{`{"url":"https://shop.example.bad.invalid/"}`, "airlock.url_hosts"},
	{`{"url":"https://shop.example@bad.invalid/"}`, "airlock.url_hosts"},
	{`{"url":"https://bad.invalid/.cdn.example"}`, "airlock.url_hosts"},
	{`{"url":"https://bad.invalid?.cdn.example"}`, "airlock.url_hosts"},
	{`{"url":"https://badcdn.example/"}`, "airlock.url_hosts"},
	{`{"url":"https://shop.example:81/"}`, "airlock.url_hosts"},
	{`{"url":"shop"}`, "airlock.url_hosts"},
	{`{"word":"a;b"}`, "airlock.shell_safe"},
	{`{"word":"$(id)"}`, "airlock.shell_safe"},
	{`{"word":"--force"}`, "airlock.shell_safe"},
}

func TestRefusals(t *testing.T) {
	s := compile(t, everything)
	for _, c := range refusals {
		if _, v := s.Canonical([]byte(c.text)); v == nil || v.Rule != c.rule {
			t.Errorf("%.60q: got %#v, want rule %s", c.text, v, c.rule)
		}
	}
	if _, v := s.Canonical([]byte(`{"counts":{"secret":0}}`)); v == nil || v.Field != "counts" {
		t.Errorf("a map's key must stay out of the field's name: %#v", v)
	}
}

var sameValue = map[string][]string{
	`{}`:                               {` { } `, `{"note":"","cents":0,"ratio":-0.0,"reason":"NONE","parts":[],"at":null}`},
	`{"order_id":"A123","cents":500}`:  {`{"cents":"500",  "orderId":"\u0041123"}`, `{"order_id":"A123","cents":5e2}`},
	`{"cents":"9007199254740993"}`:     {`{"cents":9007199254740993}`},
	`{"note":"é/\"\n<"}`:               {`{"note":"\u00e9\/\u0022\u000a\u003c"}`},
	`{"reason":"LATE","ratio":0.5}`:    {`{"ratio":"5.00e-1","reason":1}`},
	`{"counts":{"a":1,"b":2}}`:         {`{"counts":{"b":2,"a":1}}`},
	`{"blob":"+/8="}`:                  {`{"blob":"-_8"}`, `{"blob":"+/9="}`},
	`{"at":"2030-01-01T00:00:00Z"}`:    {`{"at":"2030-01-01T02:00:00.000+02:00"}`},
	`{"extra":{"a":[1,null],"b":"x"}}`: {`{"extra":{"b":"x", "a":[1.0, null]}}`},
	`{"path":"a/b.pdf","url":"https://x.cdn.example/a?b=1","word":"a.b"}`: {},
	`{"url":"https://shop.example"}`:                                      {},
}

func TestCanonicalForm(t *testing.T) {
	s := compile(t, everything)
	for want, texts := range sameValue {
		for _, text := range append(texts, want) {
			if got, v := s.Canonical([]byte(text)); string(got) != want {
				t.Errorf("%s: got %s (%v), want %s", text, got, v, want)
			}
		}
	}
}

func TestCostLimit(t *testing.T) {
	const quadratic = `{id: "pairs", expression: "%s.all(a, %[1]s.all(b, string(a) != '' || string(b) != 'x'))"}`
	rule := func(subject string) string { return fmt.Sprintf(quadratic, subject) }
	numbers := func(n int, format string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, ",")
	}
	list := func(n int) string { return `{"n":[` + numbers(n, "%d") + `]}` }
	for name, c := range map[string]struct {
		source string
		text   func(n int) string
	}{
		"field":   {`message M { repeated int32 n = 1 [(buf.validate.field).cel = ` + rule("this") + `]; }`, list},
		"message": {`message M { option (buf.validate.message).cel = ` + rule("this.n") + `; repeated int32 n = 1; }`, list},
		"map": {`message M { map<string, int32> n = 1 [(buf.validate.field).cel = ` + rule("this") + `]; }`,
			func(n int) string { return `{"n":{` + numbers(n, `"%d":1`) + `}}` }},
		"item": {`message I { repeated int32 n = 1; } message M { repeated I i = 1 [(buf.validate.field).repeated.items.cel = ` + rule("this.n") + `]; }`,
			func(n int) string { return `{"i":[` + list(n) + `]}` }},
		"list of messages": {`message I { int32 n = 1; } message M { repeated I i = 1 [(buf.validate.field).cel = ` + rule("this.map(x, x.n)") + `]; }`,
			func(n int) string { return `{"i":[` + numbers(n, `{"n":%d}`) + `]}` }},
		"unique": {`message M { repeated int32 n = 1 [(buf.validate.field).cel_expression = "this.all(a, this.unique())"]; }`, list},
		"isUriRef": {`message M { option (buf.validate.message).cel_expression = "this.n.all(a, this.s.isUriRef())"; repeated int32 n = 1; string s = 2; }`,
			func(n int) string { return `{"s":"` + strings.Repeat("a", 50*n) + `",` + list(n)[1:] }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkCost(t, compile(t, c.source), c.text)
		})
	}
	for kind, key := range map[string]string{
		"int32": "1", "sint32": "-1", "sfixed32": "1", "uint32": "1", "fixed32": "1", "int64": "1", "uint64": "1", "bool": "true", "string": "a",
	} {
		t.Run("lookup by "+kind, func(t *testing.T) {
			t.Parallel()
			s := compile(t, `message I { repeated int32 n = 1; } message M { map<`+kind+`, I> m = 1 [(buf.validate.field).cel_expression =
				"this.all(k, this[k].n.all(a, this[k].n.all(b, a + b >= 0)))"]; }`)
			checkCost(t, s, func(n int) string { return `{"m":{"` + key + `":` + list(n) + `}}` })
		})
	}
	t.Run("predefined", func(t *testing.T) {
		s, err := tryCompile(t, `syntax = "proto2"; package shop; import "buf/validate/validate.proto";
			extend buf.validate.RepeatedRules { optional bool slow = 5000 [(buf.validate.predefined).cel = `+rule("(rule && rules.max_items > 0u ? this : [])")+`]; }
			message M { repeated int32 n = 1 [(buf.validate.field).repeated = {max_items: 999, [shop.slow]: true}]; }`)
		if err != nil {
			t.Fatal(err)
		}
		checkCost(t, s, list)
	})
}

func checkCost(t *testing.T, s *Proto, text func(int) string) {
	t.Helper()
	if _, v := s.Canonical([]byte(text(10))); v != nil {
		t.Errorf("a small message: %v", v)
	}
	if _, v := s.Canonical([]byte(text(400))); v == nil || v.Rule != "max_cost" {
		t.Errorf("a large message: got %#v, want max_cost", v)
	}
}

func TestFaultySchemas(t *testing.T) {
	for source, want := range map[string]string{
		`message M { strin a = 1; }`: "m.proto:7:",
		`message N {}`:               "name one of: shop.N",
		`enum E { A = 0; }`:          "has no message",
		`import "gone.proto";`:       "gone.proto",
		`import "google/protobuf/any.proto"; message M { google.protobuf.Any a = 1; }`:                      "any type",
		`message M { string a = 1 [(buf.validate.field).int32.gt = 1]; }`:                                   "faulty",
		`message M { string a = 1 [(buf.validate.field).string.pattern = "("]; }`:                           "faulty",
		`message I { string a = 1 [(buf.validate.field).cel_expression = "that"]; } message M { I i = 1; }`: "faulty",
		`message M { repeated string a = 1 [(buf.validate.field).repeated.items.int32.gt = 1]; }`:           "faulty",
	} {
		if _, err := tryCompile(t, header+source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestCapacity(t *testing.T) {
	cases := []struct {
		field string
		count float64 // of valid values
	}{
		{`bool %s`, 2},
		{`optional bool %s`, 3},
		{`E %s`, 4},
		{`int32 %s`, 1 << 32},
		{`int64 %s [(buf.validate.field).int64 = {gt: 0, lte: 1024}]`, 1024},
		{`int32 %s [(buf.validate.field).int32 = {lt: 0, gt: 10}]`, 1 << 32},
		{`string %s [(buf.validate.field).string.const = "a"]`, 1},
		{`string %s [(buf.validate.field).string = {in: ["a", "b"]}]`, 2},
		{`string %s [(buf.validate.field).string.pattern = "^ORD-[0-9]{6}$"]`, 1e6},
		{`string %s [(buf.validate.field).string.pattern = "^(?i)(ab|c)$"]`, 6},
		{`string %s [(buf.validate.field).string = {pattern: "^[ab]*$", max_len: 3}]`, 15},
		{`repeated bool %s [(buf.validate.field).repeated.max_items = 2]`, 7},
		{`string %s [(buf.validate.field).string.pattern = "^[0-9]{6}"]`, math.Inf(1)},
		{`string %s [(buf.validate.field).string.pattern = "^a|b$"]`, math.Inf(1)},
		{`string %s [(buf.validate.field).ignore = IGNORE_ALWAYS, (buf.validate.field).string.const = "a"]`, math.Inf(1)},
		{`repeated bool %s`, math.Inf(1)},
		{`M %s`, math.Inf(1)},
		{`Fixed %s`, 2},
		{`Fixed %s [(buf.validate.field).ignore = IGNORE_ALWAYS]`, math.Inf(1)},
		{`repeated Fixed %s [(buf.validate.field).repeated = {max_items: 1, items: {ignore: IGNORE_ALWAYS}}]`, math.Inf(1)},
		{`map<bool, Fixed> %s [(buf.validate.field).map = {max_pairs: 1, values: {ignore: IGNORE_ALWAYS}}]`, math.Inf(1)},
		{`Either %s [(buf.validate.field).required = true]`, 4}, // of which the rule refuses one
	}
	source := `enum E { A = 0; B = 1; C = 2; D = 3; }
		message Fixed { string s = 1 [(buf.validate.field).string.const = "a"]; }
		message Either {
			option (buf.validate.message).oneof = {fields: ["a", "b"]};
			string a = 1 [(buf.validate.field).string.const = "a"];
			string b = 2 [(buf.validate.field).string.const = "b"];
		}
		message M {`
	for i, c := range cases {
		source += fmt.Sprintf(c.field, fmt.Sprintf("f%d = %d", i, i+1)) + ";\n"
	}
	capacity := compile(t, source+"}").Capacity()
	fields := slices.DeleteFunc(capacity.Fields, func(f FieldCapacity) bool { return strings.Contains(f.Field, ".") })
	for i, c := range cases {
		got, want := fields[i], min(math.Log2(c.count), 8*65536)
		if got.Bits < want-1e-6 || got.Bits > want+0.1 || got.Unbounded != math.IsInf(c.count, 0) {
			t.Errorf("%s: got %+v, want %.2f bits", c.field, got, want)
		}
	}
	if got := compile(t, `message M { bool a = 1; oneof o { bool b = 2; bool c = 3; } }`).Capacity().Bits; got != 3.4 {
		t.Errorf("ten values: got %v bits", got)
	}
}

func TestCompare(t *testing.T) {
	cases := []struct {
		before, after string
		breaking      bool
	}{
		{``, `string %s`, false},
		{``, `string %s [(buf.validate.field).string.max_len = 3]`, false},
		{``, `string %s [(buf.validate.field).string.min_len = 3]`, true},
		{``, `string %s [(buf.validate.field).required = true]`, true},
		{`string %s`, ``, true},
		{`string %s`, `int32 %s`, true},
		{`string %s`, `repeated string %s`, true},
		{`Big %s`, `Small %s`, true},
		{`Small %s`, `Big %s`, false},
		{`string %s`, `string %s [(buf.validate.field).string.(airlock.shell_safe) = true]`, true},
		{`string %s [(buf.validate.field).string.max_len = 3]`, `string %s`, false},
		{`int32 %s [(buf.validate.field).int32.lte = 3]`, `int32 %s [(buf.validate.field).int32.lte = 4]`, false},
		{`int32 %s [(buf.validate.field).int32.lte = 3]`, `int32 %s [(buf.validate.field).int32.lte = 2]`, true},
		{`int32 %s [(buf.validate.field).int32 = {lt: 0, gt: 9}]`, `int32 %s [(buf.validate.field).int32 = {gt: 9}]`, true},
		{`string %s [(buf.validate.field).string = {in: ["a"]}]`, `string %s [(buf.validate.field).string = {in: ["b", "a"]}]`, false},
		{`string %s [(buf.validate.field).string = {not_in: ["a"]}]`, `string %s [(buf.validate.field).string = {not_in: ["b", "a"]}]`, true},
		{`string %s [(buf.validate.field).string.pattern = "a"]`, `string %s [(buf.validate.field).string.pattern = "b"]`, true},
		{`optional string %s [(buf.validate.field).string.len = 1]`, `string %s [(buf.validate.field).string.len = 1]`, true},
	}
	version := func(pick func(i int) string) *Proto {
		source := "message S { enum E { A = 0; } } message B { enum E { A = 0; B = 1; } } message M {"
		for i := range cases {
			if field := pick(i); field != "" {
				source += fmt.Sprintf(field, fmt.Sprintf("f%d = %d", i, i+1)) + ";\n"
			}
		}
		return compile(t, strings.NewReplacer("Small", "S.E", "Big", "B.E").Replace(source)+"}")
	}
	before := version(func(i int) string { return cases[i].before })
	after := version(func(i int) string { return cases[i].after })
	changes := Compare(before, after)
	for i, c := range cases {
		changed, breaking := false, false
		for _, change := range changes {
			if change.Field == fmt.Sprint("f", i) {
				changed, breaking = true, breaking || change.Breaking
			}
		}
		if !changed || breaking != c.breaking {
			t.Errorf("%s to %s: changed %v, breaking %v", c.before, c.after, changed, breaking)
		}
	}
	if same := Compare(after, version(func(i int) string { return cases[i].after })); len(same) > 0 {
		t.Errorf("the same source differs: %v", same)
	}
}

// Each change lets a rule reach a value that it passed over before.
func TestCompareFindsRulesThatComeIntoForce(t *testing.T) {
	const (
		short  = `(buf.validate.field).string.len = 1`
		inner  = `message I { string s = 1 [` + short + `]; } `
		pair   = `string a = 1 [` + short + `]; string b = 2 [` + short + `]; }`
		ifZero = `a = 1 [(buf.validate.field).ignore = IGNORE_IF_ZERO_VALUE, ` + short + `]; }`
	)
	for _, c := range []struct{ before, after, lost string }{
		{`message M { option (buf.validate.message).oneof = {fields: ["a", "b"]}; ` + pair, `message M { ` + pair, `{"a":"x"}`},
		{`message M { string ` + ifZero, `message M { optional string ` + ifZero, `{"a":""}`},
		{inner + `message M { I i = 1 [(buf.validate.field).ignore = IGNORE_ALWAYS]; }`, inner + `message M { I i = 1; }`, `{"i":{}}`},
		{inner + `message M { repeated I i = 1 [(buf.validate.field).repeated.items.ignore = IGNORE_ALWAYS]; }`, inner + `message M { repeated I i = 1; }`, `{"i":[{}]}`},
		{`message M { repeated string a = 1 [(buf.validate.field).repeated.items = {ignore: IGNORE_ALWAYS, string: {len: 1}}]; }`,
			`message M { repeated string a = 1 [(buf.validate.field).repeated.items = {string: {len: 1}}]; }`, `{"a":[""]}`},
	} {
		before, after := compile(t, c.before), compile(t, c.after)
		_, then := before.Canonical([]byte(c.lost))
		_, now := after.Canonical([]byte(c.lost))
		changes := Compare(before, after)
		if then != nil || now == nil || !slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking }) {
			t.Errorf("%s\n%s got %v and then %v; the changes are %+v", c.before, c.lost, then, now, changes)
		}
	}
}

func TestARuleThatCannotBeEvaluatedRefuses(t *testing.T) {
	s := compile(t, `message M { int32 n = 1 [(buf.validate.field).cel_expression = "100 / this > 0"]; }`)
	if _, v := s.Canonical([]byte(`{"n":0}`)); v == nil || v.Rule != "rule_error" {
		t.Errorf("got %#v", v)
	}
}

func TestAByteOrderMarkIsNamed(t *testing.T) {
	s := compile(t, `message M {}`)
	for _, text := range []string{"\ufeff{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}"} {
		if _, v := s.Canonical([]byte(text)); v == nil || v.Rule != "syntax" || !strings.Contains(v.Detail, "byte order mark") {
			t.Errorf("%q: got %v", text, v)
		}
	}
}

func TestJSONSchema(t *testing.T) {
	s := compile(t, `message M { int32 n = 1 [(buf.validate.field).int32 = {gt: 0, lte: 9}]; repeated M more = 2; }`)
	got, err := json.Marshal(s.JSONSchema())
	const body = `"additionalProperties":false,"properties":{"more":{"items":{"$ref":"#/$defs/shop.M"},"type":"array"},` +
		`"n":{"exclusiveMinimum":0,"maximum":9,"type":"integer"}},"required":["n"],"type":"object"}`
	if want := `{"$defs":{"shop.M":{` + body + `},` + body; err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func FuzzCanonical(f *testing.F) {
	s := compile(f, everything)
	for _, c := range refusals {
		f.Add([]byte(c.text[:min(len(c.text), 200)]))
	}
	for text := range sameValue {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		once, v := s.Canonical(text)
		if v != nil {
			return
		}
		twice, v := s.Canonical(once)
		if !bytes.Equal(once, twice) || !json.Valid(once) {
			t.Fatalf("%q became %q, then %q (%v)", text, once, twice, v)
		}
	})
}
