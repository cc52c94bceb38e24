package timeline

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// redactedPrefix starts what stands in place of a secret: "[secret:NAME]".
const redactedPrefix = "[secret:"

// A Redactor takes known secrets out of text. It finds them as they are and in
// the usual encodings, in either case, and also finds any piece of [minPiece]
// bytes, so that one which was cut short, wrapped or split into DNS labels goes too.
// The zero value knows none. Once filled, it is safe for concurrent use.
type Redactor struct {
	pieces map[string]string // in lower case → the secret's name
	sizes  []int             // the lengths that pieces have
}

// Add makes a secret known.
func (r *Redactor) Add(name, secret string) {
	if len(secret) < minSecret {
		return
	}
	if r.pieces == nil {
		r.pieces = make(map[string]string)
	}
	for _, form := range encodings(secret) {
		form = lowerASCII(form)
		size := min(len(form), minPiece)
		if size < minSecret {
			continue
		}
		if !slices.Contains(r.sizes, size) {
			r.sizes = append(r.sizes, size)
		}
		for i := range len(form) - size + 1 {
			r.pieces[form[i:i+size]] = name
		}
	}
}

func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // no string fails
	forms := []string{
		secret, string(quoted[1 : len(quoted)-1]), hex.EncodeToString([]byte(secret)),
		url.QueryEscape(secret), strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"), url.PathEscape(secret),
	}
	for _, code := range []struct {
		encode      func([]byte) string
		bits, group int // in one character; bytes in one group
	}{
		{base64.StdEncoding.EncodeToString, 6, 3},
		{base64.URLEncoding.EncodeToString, 6, 3},
		{base32.StdEncoding.EncodeToString, 5, 5},
	} {
		// In a longer text, such as user:password, it may start anywhere in a
		// group. The characters that it shares with its neighbours are left out.
		for before := range code.group {
			text := code.encode(append(make([]byte, before), secret...))
			forms = append(forms, text[(8*before+code.bits-1)/code.bits:8*(before+len(secret))/code.bits])
		}
	}
	return forms
}

// lowerASCII keeps every byte at its index, as strings.ToLower would not.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// String returns text with "[secret:NAME]" in place of each secret.
func (r *Redactor) String(text string) string {
	if len(r.pieces) == 0 {
		return text
	}
	var out strings.Builder
	lower, done := lowerASCII(text), 0 // text[:done] is written or left out
	for i := range len(lower) {
		for _, size := range r.sizes {
			if i+size > len(lower) {
				continue
			}
			name, found := r.pieces[lower[i:i+size]]
			if !found {
				continue
			}
			if i >= done {
				out.WriteString(text[done:i] + redactedPrefix + name + "]")
			}
			done = max(done, i+size)
		}
	}
	return out.String() + text[done:]
}

// Strings returns a redacted copy of a list.
func (r *Redactor) Strings(list []string) []string {
	list = slices.Clone(list)
	for i, text := range list {
		list[i] = r.String(text)
	}
	return list
}

// Event returns a redacted copy of an event.
func (r *Redactor) Event(e Event) Event {
	if len(r.pieces) == 0 {
		return e
	}
	e.Argv = r.Strings(e.Argv)
	for _, text := range []*string{&e.Path, &e.From, &e.Host, &e.Reason} {
		*text = r.String(*text)
	}
	return e
}

// IsRedacted reports whether a [Redactor] has taken something out of text.
func IsRedacted(text string) bool { return strings.Contains(text, redactedPrefix) }
