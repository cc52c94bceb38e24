package python

import (
	"errors"
	"strings"
	"testing"
)

func TestRefusals(t *testing.T) {
	long := strings.Repeat
	for _, tc := range []struct {
		name, source string
		fault        Fault
		line         int
		says         string
	}{
		{"UTF-7 hides a line", "# coding: utf-7\n# +AAo-print(1)", Encoding, 1, "utf-7"},
		{"escapes hide a line", "#!/bin/python\n# vim: fileencoding=unicode_escape\n#\\nprint(1)", Encoding, 2, "unicode_escape"},
		{"after a blank line and a form feed", "\r\f# coding=cp037\n", Encoding, 2, "cp037"},
		{"a later coding in the comment", "# coding coding: ,coding:rot13\n", Encoding, 1, "rot13"},
		{"Latin-1 with two readings", "# coding: latin-1\nx = 'é'", Encoding, 1, "latin-1"},
		{"a mark and a comment disagree", "\ufeff# coding: ascii\n", Encoding, 1, "byte order mark"},
		{"NUL", "x = 1\n#\x00\nprint(1)", Encoding, 2, "NUL"},
		{"not UTF-8", "'\ufffd'\n# \xff", Encoding, 2, "UTF-8"},
		{"size", long("#", MaxSource+1), Limit, 1, "bytes"},
		{"unary chain", long("-", 100_000) + "1", Limit, 1, "deep"},
		{"binary chain", long("1+", 100_000) + "1", Limit, 1, "deep"},
		{"power chain", long("1**", 100_000) + "1", Limit, 1, "deep"},
		{"call chain", "f" + long("()", 100_000), Limit, 1, "deep"},
		{"lambda chain", long("lambda:", 100_000) + "1", Limit, 1, "deep"},
		{"elif chain", "if x:0\n" + long("elif x:0\n", 10_000), Limit, MaxDepth, "deep"},
		{"brackets", long("(", 100_000), Limit, 1, "brackets"},
		{"combining marks", "a" + long("\u0301", 40), Limit, 1, "marks"},
		{"open bracket", "x = (1,\n2,\n", Syntax, 1, "never closed"},
		{"lone CR counts as a line", "x\ry\r\n1 1", Syntax, 3, `found "1"`},
		{"Python 2", "\nprint 'x'", Syntax, 2, "expected the end of the statement"},
		{"control character is quoted", "\x1b[2J", Syntax, 1, `\x1b`},
	} {
		_, err := Parse(tc.source)
		var got *Error
		if !errors.As(err, &got) || got.Fault != tc.fault || got.Line != tc.line || !strings.Contains(got.Message, tc.says) {
			t.Errorf("%s: got %#v, want fault %d on line %d saying %q", tc.name, err, tc.fault, tc.line, tc.says)
		}
	}
}

func TestWalkSkipsChildren(t *testing.T) {
	module, err := Parse("a(b)\nlambda: c")
	if err != nil {
		t.Fatal(err)
	}
	names := ""
	Walk(module, func(node Node) bool {
		if name, ok := node.(*Name); ok {
			names += name.ID
		}
		_, lambda := node.(*Lambda)
		return !lambda
	})
	if names != "ab" {
		t.Errorf("visited %q, want ab", names)
	}
}

func FuzzParse(f *testing.F) {
	for _, program := range corners(f) {
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, source string) {
		lines := 1 + strings.Count(source, "\n") + strings.Count(source, "\r")
		module, err := Parse(source)
		var refusal *Error
		if errors.As(err, &refusal) {
			if refusal.Line < 1 || refusal.Line > lines {
				t.Fatalf("%v, in a program of %d lines", err, lines)
			}
			return
		}
		Walk(module, func(node Node) bool {
			if node.Line() < 1 || node.Line() > lines {
				t.Fatalf("%T on line %d of %d", node, node.Line(), lines)
			}
			return true
		})
	})
}

func BenchmarkParse(b *testing.B) {
	sources := standardLibrary(b)
	b.SetBytes(int64(len(strings.Join(sources, ""))))
	for b.Loop() {
		for _, source := range sources {
			if _, err := Parse(source); err != nil {
				b.Fatal(err)
			}
		}
	}
}
