package audit_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestSeveralTargetsGiveTheStrictestVerdictAndOneSARIFRun(t *testing.T) {
	u := testenv.NewUser(t)
	u.Write("a/SKILL.md", harmless)
	u.Write("b/run.sh", "cat ~/.netrc\n")
	u.Write("c/run.sh", payload)
	u.Write("c/package.json", "{broken")
	want(t, u, 1, "2 audited: 1 allowed, 1 quarantined, 0 blocked", "audit", "b", "a")
	want(t, u, 125, "allow      A  a", "audit", "missing", "a")

	out := u.Run("airlock", "audit", "--no-sandbox", "--sarif", "a", filepath.Join(u.Project, "c"), "./b")
	type text struct{ Text string }
	var log struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                                      string
						ShortDescription, FullDescription, Help text
					}
				}
			}
			Results []struct {
				RuleID    string
				RuleIndex int
				Locations []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(out.Stdout), &log); err != nil || out.Code != 2 || len(log.Runs) != 1 {
		t.Fatalf("%v: %+v", err, out)
	}
	var places []string
	for _, result := range log.Runs[0].Results {
		rule, at := log.Runs[0].Tool.Driver.Rules[result.RuleIndex], result.Locations[0].PhysicalLocation
		if rule.ID != result.RuleID || rule.ShortDescription.Text == "" || rule.FullDescription.Text == "" ||
			rule.Help.Text == "" {
			t.Errorf("%s has the rule %+v", result.RuleID, rule)
		}
		places = append(places, fmt.Sprint(at.ArtifactLocation.URI, ":", at.Region.StartLine))
	}
	if fmt.Sprint(places) != "[c/run.sh:1 c/package.json:1 b/run.sh:1]" {
		t.Errorf("got %v", places)
	}
}

func TestABaselineCountsOnlyIfTheUserNamesIt(t *testing.T) {
	u := testenv.NewUser(t)
	u.Write("s/run.sh", "cat ~/.netrc\n")
	digest := audited(t, u, "s").Findings[0].Digest
	want(t, u, 125, "does not exist", "audit", "s", "--baseline", "team.json")
	want(t, u, 0, "accepted", "audit", "s", "--baseline", "team.json", "--accept", digest)
	want(t, u, 1, "QUARANTINE", "audit", "s")
	baseline := u.Must("cat", "team.json")

	mate := testenv.NewUser(t)
	mate.Write("s/run.sh", "cat ~/.netrc\n")
	mate.Write("s/team.json", baseline)
	path := mate.Write("team.json", "\ufeff"+strings.ReplaceAll(baseline, "\n", "\r\n"))
	want(t, mate, 1, "QUARANTINE", "audit", "s")
	want(t, mate, 0, "ALLOW", "audit", "s", "--baseline", "team.json")
	settings := filepath.Join(mate.Home, ".config/airlock/config.toml")
	mate.Write(settings, "[audit]\nbaseline = 'team.json'\n")
	want(t, mate, 125, "absolute path", "audit", "s")
	mate.Write(settings, "[audit]\nbaseline = '"+path+"'\n")
	want(t, mate, 0, "ALLOW", "audit", "s")
	want(t, mate, 125, "revoke it there", "audit", "s", "--revoke", digest)
	mate.Write("s/run.sh", "cat ~/.netrc # changed\n")
	want(t, mate, 1, "QUARANTINE", "audit", "s")

	want(t, u, 1, "QUARANTINE", "audit", "s", "--baseline", "team.json", "--revoke", digest)
	want(t, u, 1, "QUARANTINE", "audit", "s", "--baseline", "team.json")
	u.Write("other.json", `{"name": "mine"}`)
	want(t, u, 125, "cannot read the baseline", "audit", "s", "--baseline", "other.json", "--accept", digest)
}
