// Package schema decides whether a JSON text is a valid message of a protobuf
// type or a JSON Schema, and rebuilds it in a canonical form that keeps nothing
// but its value.
//
// A message passes stages, each of which bounds the work of the next: a scan
// that counts bytes, depth and fields and allocates nothing; a strict parse;
// and the schema's rules, under a cost limit.
package schema

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// A Schema checks messages of one type. It is safe for concurrent use.
type Schema interface {
	// Name returns the name of the message type.
	Name() string
	// Digest identifies the schema. The layout of its file does not change it.
	Digest() string
	// Canonical checks a message and returns its canonical form.
	Canonical(text []byte) ([]byte, *Violation)
	// Capacity says how many bits a message can carry, and in which fields.
	Capacity() Capacity
	// HasFreeText reports whether a sender can put words of its own in a message.
	HasFreeText() bool
	// JSONSchema describes the message to a model that is to write one.
	JSONSchema() map[string]any
}

// A Source says where a schema is and how to apply it.
type Source struct {
	Path    string // a JSON Schema if it ends in .json, else a .proto file
	Caps    Caps
	Message string // protobuf only
	Form    Form   // protobuf only; a JSON Schema's names and values always stay as sent
	Rules   []Rule // JSON Schema only
}

// Load reads and compiles a schema.
func Load(ctx context.Context, source Source) (Schema, error) {
	if !strings.EqualFold(filepath.Ext(source.Path), ".json") {
		if len(source.Rules) > 0 {
			return nil, hint.New("rules are for a JSON Schema",
				"write them in the .proto file, as option (buf.validate.message).cel")
		}
		s, err := compileProto(ctx, source.Path, source.Message, source.Caps)
		if err != nil {
			return nil, err
		}
		s.form = source.Form
		return s, nil
	}
	if source.Message != "" {
		return nil, hint.Wrap(fmt.Errorf("%s is a JSON Schema, which describes one message", source.Path),
			"leave out the message's name")
	}
	text, err := textfile.Read(source.Path, maxSourceBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the schema: %w", err)
	}
	name, _, _ := strings.Cut(filepath.Base(source.Path), ".")
	s, err := CompileJSON(name, text, source.Rules, source.Caps)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	return s, nil
}

// A Violation is why a message is refused. Rule and Field come from the schema
// alone and may be logged. Detail may quote the message, so it is only for
// the message's sender.
type Violation struct {
	Rule, Field, Detail string
}

func (v *Violation) Error() string {
	if v.Field == "" {
		return v.Detail
	}
	return v.Field + ": " + v.Detail
}

func violation(rule, field, format string, args ...any) *Violation {
	detail := fmt.Sprintf(format, args...)
	if len(detail) > maxDetailBytes {
		detail = strings.ToValidUTF8(detail[:maxDetailBytes], "") + "…"
	}
	return &Violation{Rule: rule, Field: field, Detail: detail}
}

func (c Caps) checkCanonical(canonical []byte) *Violation {
	if len(canonical) <= c.Bytes {
		return nil
	}
	return violation("max_bytes", "", "the message is %d bytes in canonical form, and the limit is %d",
		len(canonical), c.Bytes)
}

func (c Caps) tooCostly() *Violation {
	return violation("max_cost", "",
		"checking the message would cost more than %d: send fewer or shorter values", c.Cost)
}
