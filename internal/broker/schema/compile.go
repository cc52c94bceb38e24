package schema

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed" // for rules.proto
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"path/filepath"
	"slices"
	"strings"

	"buf.build/go/protovalidate"
	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const rulesPath = "airlock/rules.proto"

//go:embed rules.proto
var rulesSource []byte

// compileProto reads a .proto file and its imports, which are found beside it. The
// message's name may be empty if the file has only one that no other uses.
func compileProto(ctx context.Context, path, message string, caps Caps) (*Proto, error) {
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(importsFrom(filepath.Dir(path))),
	}
	compiled, err := compiler.Compile(ctx, filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("cannot compile the schema: %w", err)
	}
	files, digest := new(protoregistry.Files), sha256.New()
	file, err := register(files, compiled[0], digest)
	if err != nil {
		return nil, fmt.Errorf("cannot compile the schema: %w", err)
	}
	s := &Proto{types: dynamicpb.NewTypes(files), caps: caps}
	if s.message, err = findMessage(files, file, message); err != nil {
		return nil, err
	}
	digest.Write([]byte(s.Name()))
	s.digest = hex.EncodeToString(digest.Sum(nil))
	if err := s.compileRules(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func importsFrom(dir string) protocompile.ResolverFunc {
	return func(name string) (protocompile.SearchResult, error) {
		if file := builtIn(name); file != nil {
			return protocompile.SearchResult{Desc: file}, nil
		}
		if name == rulesPath {
			return protocompile.SearchResult{Source: bytes.NewReader(rulesSource)}, nil
		}
		source, err := textfile.Read(filepath.Join(dir, name), maxSourceBytes)
		if err != nil {
			return protocompile.SearchResult{}, err
		}
		return protocompile.SearchResult{Source: bytes.NewReader(source)}, nil
	}
}

// builtIn returns the file of this name that is linked into the program, if any.
func builtIn(name string) protoreflect.FileDescriptor {
	if !strings.HasPrefix(name, "google/protobuf/") && name != "buf/validate/validate.proto" {
		return nil
	}
	file, err := protoregistry.GlobalFiles.FindFileByPath(name)
	if err != nil {
		return nil
	}
	return file
}

// register adds a file and its imports to files. Each goes through the wire
// format, which turns the compiler's dynamic options into generated types.
func register(
	files *protoregistry.Files, file protoreflect.FileDescriptor, digest hash.Hash,
) (protoreflect.FileDescriptor, error) {
	if known, err := files.FindFileByPath(file.Path()); err == nil {
		return known, nil
	}
	for i := range file.Imports().Len() {
		if _, err := register(files, file.Imports().Get(i), digest); err != nil {
			return nil, err
		}
	}
	if linked := builtIn(file.Path()); linked != nil {
		return linked, files.RegisterFile(linked)
	}
	wire, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(file))
	if err != nil {
		return nil, err
	}
	digest.Write(wire)
	var description descriptorpb.FileDescriptorProto
	if err := proto.Unmarshal(wire, &description); err != nil {
		return nil, err
	}
	rebuilt, err := protodesc.NewFile(&description, files)
	if err != nil {
		return nil, err
	}
	return rebuilt, files.RegisterFile(rebuilt)
}

func findMessage(
	files *protoregistry.Files, file protoreflect.FileDescriptor, name string,
) (protoreflect.MessageDescriptor, error) {
	var names []string
	var roots, used []protoreflect.MessageDescriptor
	for i := range file.Messages().Len() {
		message := file.Messages().Get(i)
		names = append(names, string(message.FullName()))
		roots = append(roots, message)
		used = append(used, reachable(message)[1:]...)
	}
	if len(names) == 0 && name == "" {
		return nil, hint.Wrap(fmt.Errorf("%s has no message", file.Path()),
			"declare one, such as: message Note { string text = 1; }")
	}
	if name == "" {
		roots = slices.DeleteFunc(roots, func(m protoreflect.MessageDescriptor) bool {
			return slices.Contains(used, m)
		})
		if len(roots) == 1 {
			return roots[0], nil
		}
		return nil, hint.Wrap(fmt.Errorf("%s does not have one main message", file.Path()),
			"name one of: %s", strings.Join(names, ", "))
	}
	found, _ := files.FindDescriptorByName(protoreflect.FullName(name)) // a miss is reported below
	if message, ok := found.(protoreflect.MessageDescriptor); ok {
		return message, nil
	}
	if len(names) == 0 {
		return findMessage(files, file, "")
	}
	return nil, hint.Wrap(fmt.Errorf("%s has no message %q", file.Path(), name),
		"name one of: %s", strings.Join(names, ", "))
}

// reachable returns root and then every message type that can occur in it.
func reachable(root protoreflect.MessageDescriptor) []protoreflect.MessageDescriptor {
	found := []protoreflect.MessageDescriptor{root}
	for i := 0; i < len(found); i++ {
		for field := range fieldsOf(found[i]) {
			if inner := element(field).Message(); inner != nil && !slices.Contains(found, inner) {
				found = append(found, inner)
			}
		}
	}
	return found
}

// compileRules makes a faulty rule an error now and not at the first message.
func (s *Proto) compileRules() error {
	messages := reachable(s.message)
	for _, message := range messages {
		if message.FullName() == "google.protobuf.Any" || message.ExtensionRanges().Len() > 0 {
			return hint.Wrap(fmt.Errorf("%s can hold values of any type, which no rule would check",
				message.FullName()),
				"use a oneof of the types that you expect")
		}
	}
	var err error
	s.validator, err = protovalidate.New(
		protovalidate.WithMessageDescriptors(messages...),
		protovalidate.WithExtensionTypeResolver(s.types),
		protovalidate.WithDisableLazy(),
	)
	if err != nil {
		return err
	}
	// protovalidate keeps its compile errors until a type is first validated.
	for _, message := range messages {
		err := s.validator.Validate(dynamicpb.NewMessage(message))
		if _, faulty := errors.AsType[*protovalidate.CompilationError](err); faulty {
			return fmt.Errorf("a rule of %s is faulty: %w", message.FullName(), err)
		}
	}
	s.meter, err = newMeter(s, messages)
	return err
}
