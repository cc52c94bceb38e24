package javascript

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// calls lists the names of the plain functions that a tree calls.
func calls(n *Node) []string {
	var names []string
	if n.Kind == Call && n.Kids[0].Kind == Name {
		names = append(names, n.Kids[0].Text)
	}
	for _, kid := range n.Kids {
		names = append(names, calls(kid)...)
	}
	return names
}

var programs = []struct {
	name, source, calls string
	skips               bool
}{
	{name: "comments and strings", source: "// no()\n/* no() */ a('no()', \"no()\")", calls: "a"},
	{name: "comment ended by a line separator", source: "// x\u2028a()", calls: "a"},
	{name: "templates", source: "x = `no() ${a(`${b()}`)} ${{k: c()}.k}`; d`tag`", calls: "a b c d"},
	{name: "regular expressions", source: "x = /no('[/]/g; if (x) /'/.test(a()); y = x / b() / 2; z = {} / c() / 1", calls: "a b c"},
	{name: "escaped name", source: `\u0065val(x)`, calls: "eval"},
	{name: "arrows", source: "f = async (x, {y = a()}) => b(); g = x => { c() }; h = x ? (y) : z => d()", calls: "a b c d"},
	{name: "classes", source: "class A extends a() { static { b() } #x = c(); async *m(k) { d() } get n() { e() } }", calls: "a b c d e"},
	{name: "control", source: "for (const [k, v] of a()) b(); for (let i = c(); i < 3; i++) {} switch (d()) { case 1: e(); default: f() } try { g() } catch { h() }", calls: "a b c d e f g h"},
	{name: "modules", source: "import x, {y as z} from 'm'; import * as n from 'n'; export {z as w}; export default function () { a() }; export const k = b()", calls: "a b"},
	{name: "types", source: "interface I extends J<K>, L { no(): void }\ntype T<A> = A extends B ? () => C : D[];\nconst x: Map<string, () => void> = a<T>(y as unknown as Z)!;\nfunction f<T extends {a: 1}>(this: X, p?: T, ...r: T[]): Promise<{k: 1}> { b() }\nclass C<T> implements I { constructor(private readonly q: Q = c()) {} }\nenum E { A = d() }", calls: "a b c d"},
	{name: "code dressed as a type", source: "x < [a()] > (1); type\nb()", calls: "a b"},
	{name: "JSX", source: "const v = <p className='x' onClick={() => a()}>it's\n{b()}</p>;\nc()", calls: "a b c"},
	{name: "unbalanced", source: "a(); ) } ( b()", calls: "a b", skips: true},
}

func TestParseFindsEveryCallAndNoOther(t *testing.T) {
	for _, test := range programs {
		t.Run(test.name, func(t *testing.T) {
			program, err := Parse(test.source)
			if err != nil {
				t.Fatal(err)
			}
			if got := calls(program.Body); !slices.Equal(got, strings.Fields(test.calls)) {
				t.Errorf("calls = %v, want %s", got, test.calls)
			}
			if (program.Skipped > 0) != test.skips {
				t.Errorf("skipped %d tokens", program.Skipped)
			}
		})
	}
}

func TestEscapes(t *testing.T) {
	if got := unescape(`\x63\u0075\u{72}\154\n\q\xZ`); got != "curl\nqxZ" {
		t.Errorf("got %q", got)
	}
}

func TestDepthIsLimited(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("(", 50_000) + strings.Repeat(")", 50_000),
		"a" + strings.Repeat(".b", 50_000),
		strings.Repeat("!", 50_000),
		"a" + strings.Repeat("+b-c", 50_000),
	} {
		if _, err := Parse(source); !errors.Is(err, ErrTooComplex) {
			t.Errorf("%.10s…: error = %v", source, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range programs {
		f.Add(test.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		program, err := Parse(source)
		if err != nil {
			return
		}
		var check func(n *Node)
		check = func(n *Node) {
			if n.Offset < 0 || n.Offset > len(source) {
				t.Fatalf("offset %d is outside the source", n.Offset)
			}
			for _, kid := range n.Kids {
				check(kid)
			}
		}
		check(program.Body)
	})
}
