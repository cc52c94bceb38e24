package schema

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func jsonSchema(t testing.TB, text string, rules ...Rule) *JSON {
	t.Helper()
	s, err := CompileJSON("test", []byte(text), rules, DefaultCaps())
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expect demands that a text becomes want, or is refused under the rule want.
func expect(t *testing.T, s Schema, text, want string) {
	t.Helper()
	body, v := s.Canonical([]byte(text))
	got := string(body)
	if v != nil {
		got = v.Rule
		if strings.Contains(v.Rule+v.Field, "CANARY") {
			t.Errorf("%s: a receipt would hold the sender's text: %+v", text, v)
		}
	} else if again, v := s.Canonical(body); string(again) != got {
		t.Errorf("%s is not canonical: it becomes %s (%v)", body, again, v)
	}
	if got != want {
		t.Errorf("%.200s: got %s (%v), want %s", text, got, v, want)
	}
}

func TestJSONValuesArriveAsSent(t *testing.T) {
	s := jsonSchema(t, `{"properties":{"approved":{"type":"boolean"},"userName":{"type":"string","default":"x"},
		"n":{"type":["number","null"]},"tags":{"additionalProperties":{"type":"integer"}},"any":{}}}`)
	for text, want := range map[string]string{
		`{"userName": "\u0061", "approved": false}`: `{"approved":false,"userName":"a"}`,
		`{}`: `{}`, `{"n":null}`: `{"n":null}`, `{"n":0}`: `{"n":0}`, `{"n":-0.0}`: `{"n":0}`,
		`{"n":1.500e1}`: `{"n":15}`, `{"n":1e300}`: `{"n":1e+300}`,
		`{"n":18446744073709551617}`: `{"n":18446744073709551617}`,
		`{"n":0.10000000000000001}`:  `{"n":0.10000000000000001}`,
		`{"any":{"x":[{"y":""}]}}`:   `{"any":{"x":[{"y":""}]}}`,
		`{"any":"\uFFFD\\ufffd"}`:    "{\"any\":\"\ufffd\\\\ufffd\"}",

		`{"n":1e999999999}`: "type", `{"n":1e-999999999}`: "type", `{"n":"1"}`: "type", `[]`: "type",
		`{"user_name":"a"}`: "unknown_field", `{"n":1,"\u006e":2}`: "duplicate_field", `{"any":"\ud800"}`: "syntax",
		`{"any":"\ud800\\ufffd"}`: "syntax", `{"tags":{"CANARY":true}}`: "type", `{} {}`: "trailing_data",
	} {
		expect(t, s, text, want)
	}
}

const (
	zodOrder = `const {z} = require("zod/v4")
const item = z.discriminatedUnion("kind", [z.object({kind: z.literal("book"), pages: z.int().min(1).max(999)}),
  z.object({kind: z.literal("gift")})])
const order = z.object({userName: z.string().max(8), mail: z.email().nullable(), items: z.array(item).max(2),
  at: z.iso.datetime().optional(), id: z.uuid().optional()})
console.log(JSON.stringify(z.toJSONSchema(order, {target: process.argv[1]})))`
	pydanticOrder = `import datetime, json, typing as t, uuid
from pydantic import BaseModel, Field
class Book(BaseModel):
    kind: t.Literal["book"]
    pages: int = Field(ge=1, le=999)
class Gift(BaseModel):
    kind: t.Literal["gift"]
class Order(BaseModel):
    userName: str = Field(max_length=8)
    mail: str | None = Field(pattern=r"^\w+@[a-z.]+$")
    items: list[t.Annotated[Book | Gift, Field(discriminator="kind")]] = Field(max_length=2)
    at: datetime.datetime | None = None
    id: uuid.UUID | None = None
print(json.dumps(Order.model_json_schema()))`
)

func TestSchemasAsZodAndPydanticWriteThem(t *testing.T) {
	modules := filepath.Dir(testenv.Installed(t, "npm/node_modules/zod"))
	for name, command := range map[string][]string{
		"zod":         {testenv.Tool(t, "node"), "-e", zodOrder, "draft-2020-12"},
		"zod draft 7": {testenv.Tool(t, "node"), "-e", zodOrder, "draft-7"},
		"pydantic":    {testenv.Installed(t, "pypi/aider/bin/python"), "-c", pydanticOrder},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
			cmd.Env, cmd.Stderr = []string{"NODE_PATH=" + modules}, os.Stderr
			written, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			s := jsonSchema(t, string(written))
			const good = `{"at":"2027-01-02T03:04:05Z","items":[{"kind":"book","pages":9},{"kind":"gift"}],` +
				`"mail":"a@shop.example","userName":""}`
			expect(t, s, good, good)
			for _, c := range [][3]string{
				{`"userName":""`, `"userName":"123456789"`, "maxLength"},
				{`,"userName":""`, ``, "required"},
				{`"userName":""`, `"userName":"","CANARY":1`, "unknown_field"},
				{`"userName":""`, `"userName":"","id":"7"`, "format"},
				{`2027-01-02T`, `soon `, "format"},
			} {
				expect(t, s, strings.Replace(good, c[0], c[1], 1), c[2])
			}
			for _, c := range [][2]string{{`"gift"`, `"gift","pages":1`}, {`:9`, `:0`}, {`.example`, `.example\n`}} {
				if body, v := s.Canonical([]byte(strings.Replace(good, c[0], c[1], 1))); v == nil {
					t.Errorf("%s passed", body)
				}
			}
		})
	}
}

func TestJSONRules(t *testing.T) {
	s := jsonSchema(t, `{}`,
		Rule{ID: "late", Expression: `!has(this.cents) || this.cents <= 1000`},
		Rule{Expression: `!has(this.all) || this.all.all(a, this.all.all(b, a + b >= 0))`})
	for text, want := range map[string]string{
		`{"cents":1000}`: `{"cents":1000}`, `{"cents":0.5}`: `{"cents":0.5}`, `{"cents":1000.5}`: "late",
		`{"cents":"5"}`: "rule_error", `{"all":[-1]}`: "cel", `{"all":[` + strings.Repeat("1,", 900) + `1]}`: "max_cost",
	} {
		expect(t, s, text, want)
	}
}

func TestJSONWorkIsBounded(t *testing.T) {
	branch := `{"properties":{"a":{"$ref":"#"}},"required":["b"]}`
	union := jsonSchema(t, `{"anyOf":[`+strings.Repeat(branch+",", 5)+branch+`]}`)
	expect(t, union, strings.Repeat(`{"a":`, 15)+`{}`+strings.Repeat(`}`, 15), "max_cost")
	slow := jsonSchema(t, `{"properties":{"a":{"not":{"pattern":"^(?!b)(a+)+$"}}}}`)
	expect(t, slow, `{"a":"`+strings.Repeat("a", 99)+`!"}`, "max_cost")
	expect(t, jsonSchema(t, `{"properties":{"a":{"pattern":"^(?!b)a$"}}}`), `{"a":"a\n"}`, "pattern")
}

func TestFaultyJSONSchemas(t *testing.T) {
	other := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(other, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{`{`, `true`, `{"type":"array"}`, `{"required":1}`, `{"$ref":"file://` + other + `"}`} {
		if _, err := CompileJSON("test", []byte(text), nil, DefaultCaps()); err == nil {
			t.Errorf("%s compiled", text)
		}
	}
	for _, expression := range []string{"", "this.", "1 + 1", "that"} {
		if CheckRules([]Rule{{Expression: expression}}) == nil {
			t.Errorf("%q compiled", expression)
		}
	}
}

func TestJSONCapacity(t *testing.T) {
	for property, want := range map[string]float64{
		`{"type":"boolean"}`: 1, `{"const":1}`: 0, `{"$ref":"#/$defs/four"}`: 2,
		`{"type":"integer","exclusiveMinimum":0,"maximum":256}`:       8,
		`{"anyOf":[{"enum":[1,2,3]},{"type":"null"}]}`:                2,
		`{"type":"string","pattern":"^[0-9a-f]{4}$"}`:                 16,
		`{"type":"array","items":{"type":"null"},"maxItems":7}`:       3,
		`{"type":"object","properties":{"b":{"enum":["x","y","z"]}}}`: 2,
		`{"type":"string"}`: 8 * 65536,
	} {
		s := jsonSchema(t, `{"type":"object","required":["a"],"properties":{"a":`+property+`},
			"$defs":{"four":{"enum":[1,2,3,4]}}}`)
		if got := s.Capacity(); got.Bits != want || got.Fields[0].Bits != want {
			t.Errorf("%s: got %+v, want %v", property, got, want)
		}
	}
}

func TestCompareJSON(t *testing.T) {
	const before = `{"required":["a"],"properties":{"a":{"maxLength":5,"enum":["x","y"]}}}`
	for edit, breaking := range map[[2]string]bool{
		{`5`, `6`}: false, {`"y"`, `"y","z"`}: false, {`["a"]`, `[]`}: false, {`{"a":`, `{"b":{},"a":`}: false,
		{`5`, `4`}: true, {`,"y"`, ``}: true, {`["a"]`, `["a","b"]`}: true, {`{"a":`, `{"b":`}: true,
		{`5`, `5,"pattern":"x"`}: true, {`5`, `5,"minLength":1`}: true,
	} {
		changes := Compare(jsonSchema(t, before), jsonSchema(t, strings.Replace(before, edit[0], edit[1], 1)))
		if len(changes) == 0 || changes[0].Breaking != breaking {
			t.Errorf("%q: got %+v", edit, changes)
		}
	}
}
