package schema

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/airlock/airlock/internal/base/visible"
)

func TestOrdinaryTextPassesAndHiddenTextDoesNot(t *testing.T) {
	schemas := []Schema{compile(t, `message M { string note = 1; }`), jsonSchema(t, `{"properties":{"note":{}}}`)}
	for text, ordinary := range map[string]bool{
		"⚠\ufe0f hot": true, "❤\ufe0e": true, "1\ufe0f\u20e3": true, "‼\ufe0f ℹ\ufe0f ↔\ufe0f ©\ufe0f": true,
		"👩\u200d👩\u200d👧": true,
		"🏳\ufe0f\u200d🌈":  true, "👩🏽\u200d💻": true, "🏃\u200d♀\ufe0f": true,
		"می\u200cخواهم": true, "PDF\u200cها": true, "ශ්\u200dරී": true, "അവന്\u200d ": true, "a\r\nb\r\n": true,

		"⚠\ufe0f\ufe0f": false, "⚠\ufe0e\ufe0f": false, "⚠\ufe01": false, "a\ufe0f": false, "\ufe0f": false,
		"1\ufe0f2": false, "😀\U000e0100": false, "🏴\U000e0068\U000e0069\U000e007f": false, "a\u200db": false,
		"a\u200cb": false, "😀\u200d": false, "😀\u200c😀": false, "😀\u200d\u200d😀": false, "😀\u200d\ufe0f": false,
		"می\u200c\u200cخ": false, "می\u200d\u200cخ": false, "می\u202eخ": false, "a\u2066b": false, "a\u200fb": false,
		"a\rb": false, "a\r": false, "a\r\r\n": false,
	} {
		sent, _ := json.Marshal(map[string]string{"note": text})
		for _, s := range schemas {
			body, v := s.Canonical(sent)
			var got struct{ Note string }
			switch {
			case !ordinary && (v == nil || v.Rule != "invisible_character"):
				t.Errorf("%T: %+q: got %v, want invisible_character", s, text, v)
			case ordinary && (json.Unmarshal(body, &got) != nil || got.Note != text):
				t.Errorf("%T: %+q arrived as %s (%v)", s, text, body, v)
			case !bytes.Equal(visible.JSON(body), body):
				t.Errorf("%T: an answer would change the bytes of %+q", s, body)
			}
		}
	}
}

func TestProtobufForms(t *testing.T) {
	s := compile(t, `message I { double net_sum = 1; } enum E { NONE = 0; }
		message M { bool approved = 1; string user_name = 2; optional int32 n = 3; repeated I all = 4; E e = 5; }`)
	for form, want := range map[Form]string{
		{}:                 `{"user_name":"a","all":[{}]}`,
		{JSONNames: true}:  `{"userName":"a","all":[{}]}`,
		{ZeroValues: true}: `{"approved":false,"user_name":"a","all":[{"net_sum":0}],"e":"NONE"}`,
		{true, true}:       `{"approved":false,"userName":"a","all":[{"netSum":0}],"e":"NONE"}`,
	} {
		s.form = form
		got, v := s.Canonical([]byte(`{"approved":false,"userName":"a","all":[{"netSum":-0}]}`))
		if string(got) != want {
			t.Errorf("%+v: got %s (%v), want %s", form, got, v, want)
		}
	}
}

func TestFreeText(t *testing.T) {
	const rule = `string a = 1 [(buf.validate.field).string.`
	for field, want := range map[string]bool{
		`int64 a = 1; double b = 2; google.protobuf.Timestamp c = 3;`: false,
		rule + `pattern = "^ORD-[0-9]{6}$"];`:                         false,
		rule + `pattern = "^[0-9a-f]{64}$"];`:                         false,
		rule + `uuid = true];`:                                        false,
		`string a = 1 [(buf.validate.field).string = {in: ["x"]}];`:   false,
		`string a = 1;`:                       true,
		`bytes a = 1;`:                        true,
		`repeated int32 a = 1;`:               true,
		`google.protobuf.Struct a = 1;`:       true,
		`map<string, bool> a = 1;`:            true,
		rule + `pattern = "^[0-9a-f]+$"];`:    true,
		rule + `max_len = 2];`:                true,
		rule + `pattern = "ORD-[0-9]{6}"];`:   true,
		rule + `pattern = "^[a-z ]{1,40}$"];`: true,
		`repeated string a = 1 [(buf.validate.field).repeated = {max_items: 30,
			items: {string: {pattern: "^[a-z]{5}$"}}}];`: true,
	} {
		if got := compile(t, "message M {"+field+"}").HasFreeText(); got != want {
			t.Errorf("%s: got %v", field, got)
		}
	}
	for property, want := range map[string]bool{
		`{"type":"number"}`: false, `{"enum":["a","b"]}`: false, `{"type":"string","format":"date-time"}`: false,
		`{"anyOf":[{"type":"string","pattern":"^[A-Z]{3}$"},{"type":"null"}]}`: false,
		`{}`: true, `{"type":"object"}`: true, `{"type":"string","format":"email"}`: true, `{"$ref":"#"}`: true,
		`{"pattern":"^a$"}`: true, `{"anyOf":[{"type":"null"},{"type":"string"}]}`: true,
		`{"type":"object","properties":{},"additionalProperties":true}`:                        true,
		`{"allOf":[{"type":"object","properties":{}},{"properties":{"b":{"type":"string"}}}]}`: true,
	} {
		if got := jsonSchema(t, `{"type":"object","properties":{"a":`+property+`}}`).HasFreeText(); got != want {
			t.Errorf("%s: got %v", property, got)
		}
	}
}
