// Package form lowers shell, Python, JavaScript and TypeScript into one small
// tree that keeps only what moves data, so that one analysis serves them all.
package form

import (
	"errors"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/syntax/javascript"
	"github.com/airlock/airlock/internal/rules/syntax/python"
)

// An Op says what a [Node] does, and what its Text and Kids mean.
type Op uint8

// The operations.
const (
	Block    Op = iota // Kids run in order and give nothing, as a comparison gives nothing of its operands
	Sequence           // Kids run in order and give all that they give
	Any                // some of Kids run, and give what they give
	Mix                // something computed from Kids
	Text               // the literal Text
	Name               // the variable Text
	Variable           // the shell variable Text, which may come from the environment
	Member             // Kids[0].Text
	Index              // Kids[0][Kids[1]]
	Each               // an element of Kids[0]
	Join               // Kids, one after the other
	List               // a list or a map; an entry of a map has a Key
	Call               // Kids[0](Kids[1:]...); a named argument has a Key
	Declare            // the target Kids[0] gets Kids[1], in the innermost scope
	Assign             // the same in the scope that has the name; inside a target, a default
	Func               // Kids[0] is a List of targets, Kids[1] the body
	Class              // Kids[0] is the base; the other Kids have a Key
	Return             // Kids[0]
	Import             // the module Text
	Command            // a program and its arguments
	Pipe               // each of Kids reads what the one before gives
	Redirect           // Kids[0] runs; the other Kids are targets whose Key is the operator
)

// Spread is the Key of an item that stands for all the items it holds.
const Spread = "..."

// FunctionPrefix sets the names of shell functions apart from variables.
const FunctionPrefix = "()"

// A Node is a piece of lowered code.
type Node struct {
	Op           Op
	Text, Key    string
	Kids         []*Node
	Line, Column int // from 1 and from 0
}

// maxDepth bounds the stack of the lowering and of the analysis.
const maxDepth = 3000

var (
	errTooDeep = errors.New("it nests too deeply")
	errTooLong = errors.New("it is too long")
)

// MayStillRun reports whether a lowering failed for a reason that would not stop
// the real interpreter, such as a limit of the parser's.
func MayStillRun(err error) bool {
	if fault, ok := errors.AsType[*python.Error](err); ok {
		return fault.Fault != python.Syntax
	}
	return errors.Is(err, errTooDeep) || errors.Is(err, errTooLong) || errors.Is(err, javascript.ErrTooComplex)
}

// at is a position that makes nodes.
type at struct{ line, column int }

// lineStarts holds the offset of each line of a source.
type lineStarts []int

func linesOf(source string) lineStarts {
	starts := lineStarts{0}
	for line := range strings.Lines(source) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

func (s lineStarts) at(offset int) at {
	line, _ := slices.BinarySearch(s, offset+1)
	return at{line, offset - s[line-1]}
}

func (p at) node(op Op, text string, kids ...*Node) *Node {
	return &Node{Op: op, Text: text, Kids: kids, Line: p.line, Column: p.column}
}

func keyed(key string, n *Node) *Node {
	n.Key = key
	return n
}

func lowerAll[T any](items []T, lower func(T) *Node) []*Node {
	nodes := make([]*Node, len(items))
	for i, item := range items {
		nodes[i] = lower(item)
	}
	return nodes
}
