package grant

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/airlock/airlock/internal/base/hint"
)

// A path is a URL's path as decoded segments, none of which is empty, "." or "..".
// A segment holds a slash if that was escaped.
type path []string

// normalise rewrites a URL's path to the one form that is judged and sent. It
// fails for a path that servers read in different ways.
func normalise(u *url.URL) (path, error) {
	var segments, escaped path
	for raw := range strings.SplitSeq(u.EscapedPath(), "/") {
		segment, _ := url.PathUnescape(raw) // EscapedPath has made sure
		switch {
		case segment == "" || segment == ".":
		case segment == "..":
			keep := max(len(segments)-1, 0)
			segments, escaped = segments[:keep], escaped[:keep]
		case ambiguous(segment):
			return nil, errors.New("a server might read its path as another")
		default:
			segments, escaped = append(segments, segment), append(escaped, raw)
		}
	}
	end := ""
	if len(segments) > 0 && strings.HasSuffix(u.EscapedPath(), "/") {
		end = "/"
	}
	u.Path, u.RawPath = "/"+strings.Join(segments, "/")+end, "/"+strings.Join(escaped, "/")+end
	return segments, nil
}

// ambiguous reports whether a server might decode a segment again, split it, cut it short or trim it.
func ambiguous(segment string) bool {
	if again, err := url.PathUnescape(segment); err == nil && again != segment ||
		err != nil && strings.Count(segment, "%") > 1 || strings.Contains(strings.ToLower(segment), "%u") {
		return true
	}
	return strings.ContainsFunc(segment, func(r rune) bool {
		// Past the control characters: what is not UTF-8, and the dots and slashes that fold to ASCII's.
		return r < ' ' || strings.ContainsRune("\x7f\\;?#\ufffd\u2024\u2025\uff0e\uff0f\uff3c", r)
	}) || slices.ContainsFunc(strings.Split(segment, "/"), func(part string) bool {
		return strings.Trim(part,
			". ") == ""
	})
}

func pathOf(text string) path { return strings.FieldsFunc(text, func(r rune) bool { return r == '/' }) }

func (p path) String() string { return "/" + strings.Join(p, "/") }

// readings returns the path as servers take it that split at an escaped slash, and as those that do not.
func (p path) readings() []string {
	var whole strings.Builder
	for _, segment := range p {
		whole.WriteString("/" + strings.ReplaceAll(segment, "/", "%2F"))
	}
	return []string{p.String(), "/" + strings.TrimPrefix(whole.String(), "/")}
}

// below returns what follows a prefix.
func (p path) below(prefix path) (rest path, ok bool) {
	if len(p) < len(prefix) || !slices.Equal(p[:len(prefix)], prefix) {
		return nil, false
	}
	return p[len(prefix):], true
}

// sameName compares as code hosts do, which ignore the case of ASCII's letters.
func sameName(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

// A rule says what becomes of requests with some methods, or "*", to the paths that match a glob.
type rule struct {
	methods, glob string
	action        action
	deed          string
}

// rules are tried in order. A request that matches none is refused.
type rules []rule

func parseRules(action action, texts []string) (parsed rules, err error) {
	for _, text := range texts {
		fields := strings.Fields(text)
		if len(fields) != 2 || fields[0] != "*" &&
			strings.Trim(strings.ToUpper(fields[0]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" ||
			!strings.HasPrefix(fields[1], "/") || strings.Contains(fields[1], "?") ||
			!doublestar.ValidatePattern(fields[1]) {
			return nil, hint.Wrap(fmt.Errorf("%q is not a rule", text),
				`write a method or * and a path without a query, like "GET /v1/**"`)
		}
		glob := strings.ReplaceAll(pathOf(fields[1]).String(), "%2f", "%2F")
		parsed = append(parsed, rule{methods: strings.ToUpper(fields[0]), glob: glob, action: action})
	}
	return parsed, nil
}

func (all rules) judge(r *request, p path) verdict {
	for _, rule := range all {
		if rule.matches(r.Method, p) {
			if rule.action == write && r.onlyReads() {
				rule.action = read
			}
			return verdict{action: rule.action, deed: rule.deed}
		}
	}
	return verdict{}
}

// matches errs on the safe side: a rule that lets a request through must fit
// every reading of its path, and one that stops it any reading.
func (r rule) matches(method string, p path) bool {
	listed := func(method string) bool { return slices.Contains(strings.Fields(r.methods), method) }
	if r.methods != "*" && !listed(method) && (method != http.MethodHead || !listed(http.MethodGet)) {
		return false
	}
	readings := p.readings()
	if r.action == ask || r.action == refuse {
		return slices.ContainsFunc(readings, func(reading string) bool {
			glob, reading := strings.ToLower(r.glob), strings.ToLower(strings.TrimRight(reading, " "))
			// Rails takes /issues.json for /issues.
			return doublestar.MatchUnvalidated(glob, reading) || doublestar.MatchUnvalidated(glob+".*", reading)
		})
	}
	split := strings.ReplaceAll(r.glob, "%2F", "/")
	return doublestar.MatchUnvalidated(split, readings[0]) && doublestar.MatchUnvalidated(r.glob, readings[1])
}
