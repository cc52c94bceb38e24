package flow

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

func fromBase64(s string) ([]byte, error) {
	s = strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(s)
	return base64.RawStdEncoding.DecodeString(s)
}

func fromHex(s string) ([]byte, error) { return hex.DecodeString(strings.Join(strings.Fields(s), "")) }

func fromRot13(s string) ([]byte, error) {
	rotated := []byte(s)
	for i, c := range rotated {
		if lower := c | 0x20; lower >= 'a' && lower <= 'z' {
			rotated[i] = c - (lower - 'a') + (lower-'a'+13)%26
		}
	}
	return rotated, nil
}

// decoder returns the effect of a decoding. If the input is known and decode is
// given, the output is known too, so hidden code is read like any other.
func decoder(decode func(string) ([]byte, error)) effect {
	return func(m *machine, a arguments) *value {
		result := m.marked(a.at, decoded, "decoded text")
		if a.get(0).text() == unknown {
			// What a program decodes at run time is data, unless it runs it straight away.
			result.marks[0].guesses = maxCodeGuesses - maxAssembledGuesses
		}
		out := mix(a.get(0), result)
		for _, s := range a.get(0).texts {
			if m.steps -= len(s) / 64; decode == nil || m.steps < -baseSteps {
				break
			}
			if plain, err := decode(s); err == nil && utf8.Valid(plain) {
				out.addText(string(plain))
			}
		}
		return out
	}
}

// decodeByName is for calls whose second argument names the encoding.
func decodeByName(m *machine, a arguments) *value {
	switch name := strings.ToLower(a.get(1).text()); {
	case strings.HasPrefix(name, "base64"):
		return decoder(fromBase64)(m, a)
	case strings.HasPrefix(name, "hex"):
		return decoder(fromHex)(m, a)
	case strings.HasPrefix(name, "rot"):
		return decoder(fromRot13)(m, a)
	}
	return a.get(0)
}

func fromCodes(m *machine, a arguments) *value {
	out := mix(append(a.all(), m.marked(a.at, assembled, "character codes"))...)
	if len(a.get(0).texts) > spelledOut {
		return out.plus(m.marked(a.at, decoded, "character codes").marks) // each of a list in turn
	}
	var runes []rune
	for _, code := range a.positional {
		number, err := strconv.ParseInt(code.text(), 0, 32)
		if err != nil || len(code.texts) > 1 {
			return out
		}
		runes = append(runes, rune(number))
	}
	if len(runes) == 1 && (runes[0] < '0' || runes[0] > 'z') {
		return text(string(runes)) // chr(10) hides nothing
	}
	return text(string(runes)).plus(m.marked(a.at, decoded, "character codes").marks)
}

// spelledOut is more numbers than the branches of a lexer give one variable.
const spelledOut = 12

// toBytes is bytes(…), which takes text as it is and makes text of numbers.
func toBytes(m *machine, a arguments) *value {
	if _, err := strconv.Atoi(a.get(0).element().text()); len(a.positional) != 1 ||
		err != nil && len(a.get(0).texts) > 0 {
		return same(m, a)
	}
	return assembler("character codes")(m, a)
}

// assembler returns the effect of a call that may uncover hidden code, and that
// honest programs use on data.
func assembler(what string) effect {
	return func(m *machine, a arguments) *value {
		return mix(append(a.all(), m.marked(a.at, assembled, what))...)
	}
}

func encode(m *machine, a arguments) *value {
	return mix(a.get(0), m.marked(a.at, encoded, "encoded data"))
}

// serialised keeps the fields of what is serialised, for whoever writes it to
// a file, but is no longer the library object that it was.
func serialised(v *value) *value {
	return &value{marks: v.marks, items: []*value{v}, texts: []string{unknown}}
}
