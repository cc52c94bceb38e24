package audit

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

type object = map[string]any

// SARIF returns reports as a SARIF 2.1.0 log. It has one run, since GitHub's code
// scanning refuses several of one tool.
func SARIF(reports ...*Report) any {
	var used []finding.Rule
	scores := map[finding.Rule]finding.Severity{}
	results, notices, targets := []object{}, []object{}, []object{}
	for _, r := range reports {
		for _, f := range r.Findings {
			if !slices.Contains(used, f.Rule) {
				used = append(used, f.Rule)
			}
			scores[f.Rule] = max(scores[f.Rule], f.Severity)
			results = append(results, r.sarifResult(f, slices.Index(used, f.Rule)))
		}
		for _, stage := range r.Stages {
			if stage.Status != finding.Ran {
				text := fmt.Sprintf("%s: %s %s: %s", r.Target.Name, stage.Name, stage.Status, stage.Detail)
				notices = append(notices, object{"level": "note", "message": sarifMessage(text)})
			}
		}
		targets = append(targets, object{
			"target": r.Target.Name, "verdict": r.Verdict, "grade": r.Grade, "tier": r.Tier,
			"coverage": r.Coverage, "receipt": r.Receipt,
		})
	}
	rules := []object{}
	for _, rule := range used {
		rules = append(rules, sarifRule(rule, scores[rule]))
	}
	properties := object{"targets": targets}
	if len(targets) == 1 {
		maps.Copy(properties, targets[0])
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "airlock", "informationUri": homePage, "rules": rules}},
		"results":     results,
		"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notices}},
		"properties":  properties,
	}}}
}

const homePage = "https://github.com/airlock/airlock"

// sarifRule has the texts that GitHub requires. The gravest finding sets its score.
func sarifRule(rule finding.Rule, gravest finding.Severity) object {
	_, score := sarifLevel(gravest)
	return object{
		"id":               rule,
		"shortDescription": object{"text": rule.Summary()},
		"fullDescription": object{"text": rule.Summary() +
			". A high finding quarantines the extension, and a critical one blocks it."},
		"help": object{"text": "Read what the finding cites. If it is harmless and not critical, " +
			"accept it with airlock audit --baseline FILE --accept DIGEST."},
		"helpUri":    homePage + "/blob/main/docs/audit.md#rules",
		"properties": object{"tags": []string{"security"}, "security-severity": score},
	}
}

func (r *Report) sarifResult(f finding.Finding, ruleIndex int) object {
	level, _ := sarifLevel(f.Severity)
	result := object{
		"ruleId": f.Rule, "ruleIndex": ruleIndex, "level": level, "message": sarifMessage(f.Message),
		"locations":           []object{r.sarifLocation(f.Place(), f.Excerpt)},
		"partialFingerprints": object{"airlockDigest/v1": f.Digest},
		"properties":          object{"severity": f.Severity, "stage": f.Stage, "target": r.Target.Name},
	}
	if f.Source != nil {
		result["relatedLocations"] = []object{r.sarifLocation(*f.Source, "")}
	}
	if f.Accepted {
		result["suppressions"] = []object{{"kind": "external", "status": "accepted"}}
	}
	return result
}

// sarifLevel also gives the score by which GitHub's code scanning ranks a rule.
func sarifLevel(severity finding.Severity) (level, score string) {
	switch severity {
	case finding.Info:
		return "note", "0.0"
	case finding.Low:
		return "note", "2.0"
	case finding.Medium:
		return "warning", "5.0"
	case finding.High:
		return "error", "8.0"
	}
	return "error", "9.5"
}

// sarifMessage escapes what viewers would take for a link, since messages can
// hold the artifact's text.
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text)}
}

// sarifLocation is relative to the current folder if the target lies below it,
// which is what code scanning needs, and else to the artifact. GitHub wants a line
// even for a finding about a whole file.
func (r *Report) sarifLocation(place finding.Place, excerpt string) object {
	name, given := strings.TrimLeft(place.Path, "/"), r.Target.Name
	if r.Target.Kind == "settings" {
		given, _, _ = strings.Cut(given, "#")
	}
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(given) {
		given, _ = filepath.Rel(here, given) // both are absolute
	}
	switch {
	case !filepath.IsLocal(given):
	case r.Target.Kind == "folder":
		name = path.Join(given, name)
	case r.Target.Kind == "file":
		name = path.Clean(given)
	case r.Target.Kind == "settings": // the lines are those of an extract
		name, place.Line = path.Clean(given), 1
	}
	region := object{"startLine": max(place.Line, 1)}
	if excerpt != "" {
		region["snippet"] = object{"text": excerpt}
	}
	return object{"physicalLocation": object{
		"artifactLocation": object{"uri": (&url.URL{Path: name}).String()}, "region": region,
	}}
}
