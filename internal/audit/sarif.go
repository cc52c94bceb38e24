package audit

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
)

type object = map[string]any

// SARIF returns reports as a SARIF 2.1.0 log, with one run for each.
func SARIF(reports ...*Report) any {
	runs := []object{}
	for _, report := range reports {
		runs = append(runs, report.sarifRun())
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": runs}
}

func (r *Report) sarifRun() object {
	var used []finding.Rule
	rules, results, notices := []object{}, []object{}, []object{}
	for _, f := range r.Findings {
		level, score := sarifLevel(f.Severity)
		if !slices.Contains(used, f.Rule) { // the gravest comes first, and sets the rule's score
			used = append(used, f.Rule)
			rules = append(rules, object{
				"id": f.Rule, "shortDescription": object{"text": f.Rule.Summary()},
				"properties": object{"tags": []string{"security"}, "security-severity": score},
			})
		}
		result := object{
			"ruleId": f.Rule, "ruleIndex": slices.Index(used, f.Rule), "level": level, "message": sarifMessage(f.Message),
			"locations":           []object{r.sarifLocation(f.Place(), f.Excerpt)},
			"partialFingerprints": object{"airlockDigest/v1": f.Digest},
			"properties":          object{"severity": f.Severity, "stage": f.Stage},
		}
		if f.Source != nil {
			result["relatedLocations"] = []object{r.sarifLocation(*f.Source, "")}
		}
		if f.Accepted {
			result["suppressions"] = []object{{"kind": "external", "status": "accepted"}}
		}
		results = append(results, result)
	}
	for _, stage := range r.Stages {
		if stage.Status != finding.Ran {
			notices = append(notices, object{"level": "note", "message": sarifMessage(string(stage.Name) + " " + string(stage.Status) + ": " + stage.Detail)})
		}
	}
	return object{
		"tool":        object{"driver": object{"name": "airlock", "informationUri": "https://github.com/airlock/airlock", "rules": rules}},
		"results":     results,
		"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notices}},
		"properties":  object{"target": r.Target.Name, "verdict": r.Verdict, "grade": r.Grade, "tier": r.Tier, "coverage": r.Coverage, "receipt": r.Receipt},
	}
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

// sarifLocation is relative to the current folder if the target was named so,
// which is what code scanning needs, and else to the artifact.
func (r *Report) sarifLocation(place finding.Place, excerpt string) object {
	name := strings.TrimLeft(place.Path, "/")
	switch given := filepath.ToSlash(r.Target.Name); {
	case !filepath.IsLocal(r.Target.Name):
	case r.Target.Kind == "folder":
		name = path.Join(given, name)
	case r.Target.Kind == "file":
		name = path.Clean(given)
	}
	physical := object{"artifactLocation": object{"uri": (&url.URL{Path: name}).String()}}
	if place.Line > 0 {
		region := object{"startLine": place.Line}
		if excerpt != "" {
			region["snippet"] = object{"text": excerpt}
		}
		physical["region"] = region
	}
	return object{"physicalLocation": physical}
}
