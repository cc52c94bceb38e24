package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	pvcel "buf.build/go/protovalidate/cel"
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Rule is a CEL expression that must be true of a message, which it calls "this".
type Rule struct {
	ID         string `toml:"id"`
	Message    string `toml:"message"`
	Expression string `toml:"expression"`
}

type compiledRule struct {
	Rule
	program cel.Program
}

// CheckRules reports the first rule that does not compile.
func CheckRules(rules []Rule) error {
	_, err := compileRules(rules, 1)
	return err
}

func compileRules(rules []Rule, cost uint64) ([]compiledRule, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	env, err := cel.NewEnv(cel.Lib(pvcel.NewLibrary()), cel.Variable("this", cel.MapType(cel.StringType, cel.DynType)))
	if err != nil {
		return nil, err
	}
	compiled := make([]compiledRule, len(rules))
	for i, rule := range rules {
		ast, issues := env.Compile(rule.Expression)
		err := issues.Err()
		if err == nil && !ast.OutputType().IsAssignableType(cel.BoolType) {
			err = errors.New("it is not true or false")
		}
		if err == nil {
			// Exhaustive, since objects are walked in random order and the cost must not vary.
			compiled[i].program, err = env.Program(ast,
				cel.CostLimit(cost), cel.CostTracking(prices{}), cel.EvalOptions(cel.OptExhaustiveEval))
		}
		if err != nil {
			return nil, hint.Wrap(fmt.Errorf("the rule %q is faulty: %w", cmp.Or(rule.ID, rule.Expression), err),
				`write CEL such as expression = "this.cents <= 1000"`)
		}
		compiled[i].Rule = rule
	}
	return compiled, nil
}

func (s *JSON) applyRules(value any) *Violation {
	if len(s.rules) == 0 {
		return nil
	}
	variables := object{"this": forCEL(value)}
	var cost uint64
	for _, rule := range s.rules {
		result, details, err := rule.program.Eval(variables)
		if spent := details.ActualCost(); spent != nil {
			cost += *spent
		}
		if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped || cost > s.caps.Cost {
			return s.caps.tooCostly()
		}
		if err != nil {
			return violation("rule_error", "", "the rule %s could not be evaluated: %v", rule.Expression, err)
		}
		if result != types.True {
			return violation(cmp.Or(rule.ID, "cel"), "", "%s", cmp.Or(rule.Message, "must meet "+rule.Expression))
		}
	}
	return nil
}

// forCEL turns a value's whole numbers into ints, and its others into doubles.
func forCEL(value any) any {
	switch value := value.(type) {
	case object:
		members := make(object, len(value))
		for key, member := range value {
			members[key] = forCEL(member)
		}
		return members
	case []any:
		array := make([]any, len(value))
		for i, item := range value {
			array[i] = forCEL(item)
		}
		return array
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		rounded, _ := value.Float64() // canonicalNumber has checked the range
		return rounded
	}
	return value
}
