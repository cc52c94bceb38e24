// Package javascript reads JavaScript and TypeScript for analysis.
//
// It is tolerant: it reads JSX as operators, and steps over what it does not
// understand, so that the code around it is still seen. Types and comments
// are dropped. It does not say whether a program is valid.
package javascript

// A Kind says what a [Node] is, and what its Text and Kids mean.
type Kind uint8

// The kinds of node.
const (
	Other       Kind = iota // a regular expression, or something missing
	String                  // Text is the value, with escapes resolved
	Number                  // Text is as written
	Name                    // Text; also this, true and null
	Template                // Kids are strings and expressions, to be joined
	Member                  // Kids[0].Text
	Index                   // Kids[0][Kids[1]]
	Call                    // Kids[0](Kids[1:]...), with or without new
	Unary                   // Text Kids[0]; also await, yield and ...
	Binary                  // Kids joined by the operator Text, which may be a comma
	Conditional             // Kids[0] ? Kids[1] : Kids[2]
	Assign                  // Kids[0] Text Kids[1]; in a pattern, a default
	Array                   // Kids
	Object                  // Kids are properties and spreads
	Property                // Kids[0] is the key and Kids[1] the value
	Function                // named Text; Kids[0] is an Array of parameters, Kids[1] the body
	Class                   // named Text; Kids[0] is what it extends, the rest are properties
	Declare                 // the pattern Kids[0] gets Kids[1]
	Import                  // the module Text as a value; an import statement is a Declare of it
	Export                  // Kids[0] is a declaration, or an Object of the names exported
	Return                  // Kids[0]
	Block                   // Kids run in order
	Control                 // Kids may run or not, as in if, while, switch and try
	ForEach                 // for (Kids[0] of Kids[1]) Kids[2]; Text is "of" or "in"
)

// A Node is a piece of a program.
type Node struct {
	Kind   Kind
	Text   string
	Kids   []*Node
	Offset int // of its first byte in the source
}

// A Program is a parsed source.
type Program struct {
	Body *Node // a Block
	// Skipped counts tokens that were not understood.
	Skipped int
}
