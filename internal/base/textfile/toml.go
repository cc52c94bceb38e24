package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/airlock/airlock/internal/base/hint"
)

// DecodeTOML fills into from data, and refuses keys that into does not have,
// or has in another case: fields are named in lower case. Errors start with
// name, line and column.
func DecodeTOML(name string, data []byte, into any) error {
	data = Clean(data)
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok && len(unknown.Errors) > 0 {
		first := &unknown.Errors[0]
		line, column := first.Position()
		return hint.Wrap(fmt.Errorf("%s:%d:%d: unknown key %q", name, line, column, strings.Join(first.Key(), ".")),
			"check its spelling and the [section] above it")
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return fmt.Errorf("%s:%d:%d: %s", name, line, column, explain(malformed.Error(), data, line, column))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var parser unstable.Parser
	parser.Reset(data)
	if bad := firstMiscased(&parser, reflect.TypeOf(into)); bad != nil {
		at := parser.Shape(bad.at).Start
		return hint.Wrap(fmt.Errorf("%s:%d:%d: unknown key %q", name, at.Line, at.Column, bad.written),
			"write it in lower case, as %s", bad.meant)
	}
	return nil
}
