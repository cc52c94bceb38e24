// Package python parses Python 3.13 into the tree that CPython's ast module
// builds, with the same names for nodes and fields.
//
// It is made for deciding whether code is safe to run, so it never guesses: a
// program is read exactly as CPython reads it, or it is refused. It refuses
// what ast.parse refuses, and also
//
//   - source that CPython reads one way from a file and another way from -c,
//     because a coding comment changes its meaning;
//   - source past [MaxSource] or [MaxDepth];
//   - the <> operator, and \N{...} with an alias or a Hangul syllable's name.
//
// Like ast.parse it accepts what only the compiler rejects, such as a return
// outside a function.
package python

import "fmt"

// A Fault is the kind of an [Error].
type Fault int

// The kinds of error.
const (
	// Syntax means that the text is not Python 3.13.
	Syntax Fault = iota
	// Encoding means that the bytes have no single reading. CPython may well run them.
	Encoding
	// Limit means that the program is too large or too deep. CPython may well run it.
	Limit
)

// An Error says why a program was refused.
type Error struct {
	Fault   Fault
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse reads a whole program. Any error is an [*Error].
func Parse(source string) (*Module, error) {
	var module *Module
	err := catch(func() {
		text := prepare(source)
		p := parser{text: text, tokens: tokenize(text)}
		module = p.module()
		// Every level of the tree but the first few takes a token.
		if len(p.tokens) > MaxDepth/2 {
			checkDepth(module)
		}
	})
	if err != nil {
		return nil, err
	}
	return module, nil
}

// refuse abandons the parse; [catch] ends the panic inside this package.
func refuse(fault Fault, line int, format string, args ...any) {
	panic(&Error{Fault: fault, Line: line, Message: fmt.Sprintf(format, args...)})
}

func catch(step func()) (err *Error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	step()
	return nil
}

// checkDepth measures the finished tree, because a chain such as a+a+a+...
// grows deep without the parser's recursion doing so.
func checkDepth(module *Module) {
	depth := 0
	var descend func(Node)
	descend = func(node Node) {
		if depth++; depth > MaxDepth {
			refuseDepth(node.Line())
		}
		Children(node, descend)
		depth--
	}
	descend(module)
}

func refuseDepth(line int) {
	refuse(Limit, line, "the program nests more than %d levels deep", MaxDepth)
}
