package schema

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	pvcel "buf.build/go/protovalidate/cel"
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A meter puts a cost limit on the CEL that a schema's author wrote.
// protovalidate has no such limit and no way to add one, so the meter runs the
// same expressions first, for their cost alone. The standard rules and those
// of rules.proto are linear in the size of a value, which is capped.
type meter struct {
	limit    uint64
	messages map[protoreflect.MessageDescriptor][]program
	fields   map[protoreflect.FieldDescriptor]fieldPrograms
	env      *cel.Env
	options  []cel.ProgramOption
}

// fieldPrograms are the rules on a whole field, on each of its values, and on
// each of its keys.
type fieldPrograms struct{ whole, values, keys []program }

// A program is one expression. Only a predefined rule has rule and rules.
type program struct {
	cel.Program
	rule, rules any
}

func newMeter(s *Proto, messages []protoreflect.MessageDescriptor) (*meter, error) {
	m := &meter{
		limit:    s.caps.Cost,
		messages: map[protoreflect.MessageDescriptor][]program{},
		fields:   map[protoreflect.FieldDescriptor]fieldPrograms{},
		options:  []cel.ProgramOption{cel.CostLimit(s.caps.Cost), cel.CostTracking(prices{})},
	}
	declarations := []cel.EnvOption{cel.Lib(pvcel.NewLibrary())}
	for _, message := range messages {
		declarations = append(declarations, cel.Types(dynamicpb.NewMessage(message)))
	}
	if slices.ContainsFunc(messages, hasMap) {
		// Maps are walked in random order, so a loop that stops early would
		// cost the same message more on one day than on another.
		m.options = append(m.options, cel.EvalOptions(cel.OptExhaustiveEval))
	}
	var err error
	if m.env, err = cel.NewEnv(declarations...); err != nil {
		return nil, err
	}
	for _, message := range messages {
		if err := m.add(s, message); err != nil {
			return nil, fmt.Errorf("a rule of %s is faulty: %w", message.FullName(), err)
		}
	}
	return m, nil
}

func hasMap(message protoreflect.MessageDescriptor) bool {
	return slices.ContainsFunc(slices.Collect(fieldsOf(message)), protoreflect.FieldDescriptor.IsMap)
}

func (m *meter) add(s *Proto, message protoreflect.MessageDescriptor) error {
	own, err := protovalidate.ResolveMessageRules(message)
	if err != nil {
		return err
	}
	this := cel.Variable("this", cel.ObjectType(string(message.FullName())))
	programs, err := m.compile(expressions(own.GetCel(), own.GetCelExpression()), program{}, this)
	if err != nil {
		return err
	}
	if len(programs) > 0 {
		m.messages[message] = programs
	}
	for field := range fieldsOf(message) {
		rules := s.rulesOf(field)
		var p fieldPrograms
		var wholeErr, valuesErr, keysErr error
		p.whole, wholeErr = m.compileField(field, rules, false)
		if field.IsMap() {
			p.keys, keysErr = m.compileField(field.MapKey(), rules.GetMap().GetKeys(), true)
			p.values, valuesErr = m.compileField(field.MapValue(), rules.GetMap().GetValues(), true)
		} else {
			p.values, valuesErr = m.compileField(field, rules.GetRepeated().GetItems(), true)
		}
		if err := errors.Join(wholeErr, valuesErr, keysErr); err != nil {
			return err
		}
		if len(p.whole)+len(p.values)+len(p.keys) > 0 {
			m.fields[field] = p
		}
	}
	return nil
}

func expressions(rules []*validate.Rule, bare []string) []string {
	all := slices.Clone(bare)
	for _, rule := range rules {
		all = append(all, rule.GetExpression())
	}
	return all
}

// predefined returns the expressions behind a predefined rule.
func predefined(extension protoreflect.FieldDescriptor) []string {
	rules, _ := protovalidate.ResolvePredefinedRules(extension) // protovalidate has compiled them
	return expressions(rules.GetCel(), nil)
}

func (m *meter) compileField(
	field protoreflect.FieldDescriptor, rules *validate.FieldRules, forItems bool,
) ([]program, error) {
	this := cel.Variable("this", pvcel.ProtoFieldToType(field, false, forItems))
	programs, err := m.compile(expressions(rules.GetCel(), rules.GetCelExpression()), program{}, this)
	typed := typeRules(rules)
	if err != nil || typed == nil {
		return programs, err
	}
	for rule, value := range typed.Range {
		if !rule.IsExtension() || rule.ParentFile().Path() == rulesPath {
			continue
		}
		more, err := m.compile(predefined(rule), program{rule: value.Interface(), rules: typed.Interface()},
			cel.Variable("this", pvcel.ProtoFieldToType(field, true, forItems)),
			cel.Variable("rule", pvcel.ProtoFieldToType(rule, true, false)),
			cel.Variable("rules", cel.DynType))
		if err != nil {
			return nil, err
		}
		programs = append(programs, more...)
	}
	return programs, nil
}

func (m *meter) compile(sources []string, template program, variables ...cel.EnvOption) ([]program, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	env, err := m.env.Extend(variables...)
	if err != nil {
		return nil, err
	}
	var programs []program
	for _, source := range sources {
		ast, issues := env.Compile(source)
		if issues.Err() != nil {
			return nil, issues.Err()
		}
		if template.Program, err = env.Program(ast, m.options...); err != nil {
			return nil, err
		}
		programs = append(programs, template)
	}
	return programs, nil
}

// withinCostLimit reports whether all the rules on message fit the limit together.
func (m *meter) withinCostLimit(message protoreflect.Message) bool {
	if len(m.messages)+len(m.fields) == 0 {
		return true
	}
	b := costCounter{meter: m}
	b.message(message)
	return b.spent <= m.limit
}

// A costCounter adds up the cost of one message.
type costCounter struct {
	*meter
	spent uint64
}

func (b *costCounter) message(message protoreflect.Message) {
	b.charge(b.messages[message.Descriptor()], message.Interface())
	for field := range fieldsOf(message.Descriptor()) {
		if field.HasPresence() && !message.Has(field) {
			continue
		}
		programs, value := b.fields[field], message.Get(field)
		switch {
		case field.IsList():
			b.charge(programs.whole, value.List())
			for i := range value.List().Len() {
				b.value(programs.values, value.List().Get(i))
			}
		case field.IsMap():
			// With Go's own keys, a rule's lookup in a map of int32 would fail, and so cost nothing.
			adapter, entries := b.env.CELTypeAdapter(), map[ref.Val]ref.Val{}
			for key, entry := range value.Map().Range {
				entries[adapter.NativeToValue(key.Interface())] = adapter.NativeToValue(native(entry))
				b.charge(programs.keys, key.Interface())
				b.value(programs.values, entry)
			}
			b.charge(programs.whole, types.NewRefValMap(adapter, entries))
		default:
			b.value(programs.whole, value)
		}
	}
}

func (b *costCounter) value(programs []program, value protoreflect.Value) {
	b.charge(programs, native(value))
	if inner, ok := value.Interface().(protoreflect.Message); ok {
		b.message(inner)
	}
}

func native(value protoreflect.Value) any {
	if message, ok := value.Interface().(protoreflect.Message); ok {
		return message.Interface()
	}
	return value.Interface()
}

func (b *costCounter) charge(programs []program, this any) {
	for _, p := range programs {
		if b.spent > b.limit {
			return
		}
		// Any other error is protovalidate's to find and report.
		_, details, err := p.Eval(&variables{this: this, program: p})
		if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped || details == nil ||
			details.ActualCost() == nil {
			b.spent = b.limit + 1
			return
		}
		b.spent += *details.ActualCost()
	}
}

// variables are what an expression can name.
type variables struct {
	program
	this any
}

func (v *variables) Parent() interpreter.Activation { return nil }

func (v *variables) ResolveName(name string) (any, bool) {
	switch name {
	case "this":
		return v.this, true
	case "rule":
		return v.rule, true
	case "rules":
		return v.rules, true
	case "now":
		return types.Timestamp{Time: time.Now()}, true
	}
	return nil, false
}
