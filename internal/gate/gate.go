// Package gate decides on one proposed action, by its code and never by the
// intent behind it.
//
// A [Policy] checks code without running it. A [Gate] takes allowed code on
// through a sandbox with no network and a verifier, and signs a receipt for
// every decision, denials included.
package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/gate/bash"
	"github.com/airlock/airlock/internal/gate/python"
	"github.com/airlock/airlock/internal/gate/reason"
)

// Lang is a language that the gate can read.
type Lang string

// The languages.
const (
	Bash   Lang = "bash"
	Python Lang = "python"
)

// ParseLang returns the language that a user named.
func ParseLang(name string) (Lang, error) {
	if lang := Lang(name); lang == Bash || lang == Python {
		return lang, nil
	}
	return "", hint.Wrap(fmt.Errorf("the gate reads no language %q", name), "use bash or python")
}

// The decisions of a [Verdict].
const (
	Allow = "allow"
	Deny  = "deny"
)

// A Verdict is a policy's answer to some code.
type Verdict struct {
	Decision string          `json:"decision"`
	Reasons  []reason.Reason `json:"reasons"` // never nil; the harmful ones come first
}

func verdictOf(reasons []reason.Reason) Verdict {
	if len(reasons) == 0 {
		return Verdict{Allow, []reason.Reason{}}
	}
	return Verdict{Deny, reasons}
}

// Refusal returns the verdict on something that never reached a policy.
func Refusal(rule, message string) Verdict {
	return verdictOf([]reason.Reason{{Kind: reason.Unknown, Rule: "gate." + rule, Message: message, Line: 1}})
}

// Allowed reports whether the code may run.
func (v Verdict) Allowed() bool { return v.Decision == Allow }

// Harmful reports whether the code was understood to be dangerous.
func (v Verdict) Harmful() bool { return reason.AnyHarmful(v.Reasons) }

// Unread reports whether a limit kept the policy from reading all of the code,
// so that the rest may hold anything.
func (v Verdict) Unread() bool {
	return slices.ContainsFunc(v.Reasons, func(r reason.Reason) bool { return strings.HasSuffix(r.Rule, ".limit") })
}

// Record returns the reasons as a receipt holds them. Their messages quote the
// code, which may hold secrets, and are left out.
func (v Verdict) Record() []map[string]any {
	records := make([]map[string]any, len(v.Reasons))
	for i, r := range v.Reasons {
		records[i] = map[string]any{"kind": string(r.Kind), "rule": r.Rule, "line": r.Line}
	}
	return records
}

// Check decides on code exactly as it is given. It runs nothing, and may be
// called concurrently. The zero Place is a project in a user's home.
func (p *Policy) Check(lang Lang, code string, place Place) (verdict Verdict) {
	defer func() {
		// One row must not end a batch or a server. Nothing is known of the code, as past a limit.
		if fault := recover(); fault != nil {
			verdict = Refusal("limit",
				fmt.Sprintf("the policy failed on this code (%v); write it more plainly, and report the fault", fault))
		}
	}()
	switch {
	case len(code) > MaxCode:
		return Refusal("limit", fmt.Sprintf("the code is longer than %d bytes; split it up", MaxCode))
	case lang == Python:
		return verdictOf(python.Check(code, p.pythonAt(place)))
	case lang == Bash:
		return verdictOf(bash.Check(code, p.bash,
			place, func(code string, shell func(string) []reason.Reason) []reason.Reason {
				return python.CheckWith(code, p.pythonAt(place), shell)
			}))
	}
	return Refusal("language", fmt.Sprintf("the gate reads no language %q; use bash or python", lang))
}

// A FileUse is what one of an agent's file tools does to a path.
type FileUse = bash.FileUse

// CheckFiles decides on a call of a file tool, by the policy's rules for Bash.
func (p *Policy) CheckFiles(uses []FileUse, place Place) Verdict {
	return verdictOf(bash.CheckFiles(uses, p.bash, place))
}

// pythonAt lets code import the project's modules where the project's code may run anyway.
func (p *Policy) pythonAt(place Place) python.Rules {
	if p.bash.RunsProject() {
		return p.python().WithProject(place.HasModule)
	}
	return p.python()
}
