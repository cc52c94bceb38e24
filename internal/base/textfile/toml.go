package textfile

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/airlock/airlock/internal/base/hint"
)

// MaxTOMLKeys is how many keys a TOML file may have, not counting the earlier
// elements of an [[array]]. The decoder compares each key with all of those.
const MaxTOMLKeys = 10_000

// comparisonsPerByte lets a long file, such as a lock file, repeat tables of
// several hundred keys.
const comparisonsPerByte = 64

var errTooManyKeys = hint.Wrap(fmt.Errorf("it has more than %d keys, or repeats a table beside thousands", MaxTOMLKeys),
	"check that this is the file that you meant, and keep many values in one list")

// DecodeTOML fills into from data, and refuses keys that into does not have,
// or has in another case: fields are named in lower case. Errors start with
// name, line and column.
func DecodeTOML(name string, data []byte, into any) error {
	data = Clean(data)
	err := UnmarshalTOML(data, into)
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return fmt.Errorf("%s:%d:%d: %w", name, line, column, explain(malformed.Error(), data, line, column))
	}
	// The decoder's own strict mode would quote the file once for each unknown key.
	var parser unstable.Parser
	parser.Reset(data)
	if bad := firstUnknown(&parser, reflect.TypeOf(into)); bad != nil {
		at := parser.Shape(bad.at).Start
		if bad.meant != "" {
			return hint.Wrap(fmt.Errorf("%s:%d:%d: unknown key %q", name, at.Line, at.Column,
				bad.path[len(bad.path)-1]),
				"write it in lower case, as %s", bad.meant)
		}
		return hint.Wrap(fmt.Errorf("%s:%d:%d: unknown key %.200q", name, at.Line, at.Column,
			strings.Join(bad.path, ".")),
			"check its spelling and the [section] above it")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// UnmarshalTOML is [toml.Unmarshal] in time that grows only with the size of
// data. It is for other programs' files, whose unknown keys are no fault.
func UnmarshalTOML(data []byte, into any) error {
	if tooManyKeys(data) {
		return errTooManyKeys
	}
	return toml.Unmarshal(data, into)
}

// tooManyKeys counts the comparisons that the decoder would make.
func tooManyKeys(data []byte) bool {
	allowed := MaxTOMLKeys*MaxTOMLKeys/2 + comparisonsPerByte*len(data)
	held, array := 0, "" // the keys that the decoder holds, and the [[array]] that is being filled
	inElement := map[string]int{}
	var parser unstable.Parser
	for parser.Reset(data); parser.NextExpression(); {
		expression := parser.Expression()
		switch expression.Kind {
		case unstable.ArrayTable:
			array = strings.Join(keyOf(expression), "\x00") + "\x00"
			held, inElement[array] = held-inElement[array], 0
		case unstable.Table:
			if !strings.HasPrefix(strings.Join(keyOf(expression), "\x00"), array) {
				array = ""
			}
		}
		keys := countKeys(expression)
		held, inElement[array] = held+keys, inElement[array]+keys
		if allowed -= keys * (held - keys/2); held > MaxTOMLKeys || allowed < 0 {
			return true
		}
	}
	return false // the decoder reports what does not parse
}

func countKeys(node *unstable.Node) (n int) {
	if node.Kind == unstable.Key || node.Kind == unstable.InlineTable {
		n++
	}
	for children := node.Children(); children.Next(); {
		n += countKeys(children.Node())
	}
	return n
}

func keyOf(node *unstable.Node) (parts []string) {
	for key := node.Key(); key.Next(); {
		parts = append(parts, string(key.Node().Data))
	}
	return parts
}
