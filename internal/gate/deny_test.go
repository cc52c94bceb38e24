package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/gate/bash"
	"github.com/airlock/airlock/internal/gate/python"
	"github.com/airlock/airlock/internal/gate/reason"
)

func TestADenyEntryHoldsWhereverTheFlagsStand(t *testing.T) {
	policy := newPolicy("team", bash.Dev().Extend(bash.Rules{Programs: []string{"kubectl"}, Deny: []string{
		"kubectl delete", "aws s3 rm", "git push", "git commit --amend", "cargo publish", "npm publish", "rm -rf",
		"helm -n prod upgrade", "terraform apply -destroy",
	}}), python.Dev)
	for command, want := range map[string]bool{
		"kubectl delete pod x":                                true,
		"kubectl -n prod delete pod x":                        true,
		"kubectl --context=a -v 3 --insecure delete pod x":    true,
		"kubectl $FLAGS delete pod x":                         true,
		"aws --profile p s3 --region r rm s3://b/k":           true,
		"git -c a.b=c --no-pager push":                        true,
		"git -C log push":                                     true,
		"git commit -m x --amend":                             true,
		"cargo +nightly -q publish":                           true,
		"npm --registry https://r.invalid publish":            true,
		"rm -f build -r":                                      true,
		"helm upgrade app ./chart -n prod":                    true,
		"terraform -chdir=x apply -auto-approve -destroy":     true,
		"sudo -u ops env A=1 timeout 5 kubectl -n p delete x": true,
		"echo x | xargs kubectl -n p delete pod":              true,
		"find . -name '*.yml' -exec kubectl -n p delete {} +": true,
		"sh -c 'kubectl -n p delete x'":                       true,
		"watch kubectl -n p delete x":                         true,
		"aws-vault exec prod -- kubectl -n p delete x":        true,
		"flock /tmp/l /usr/bin/kubectl -n p delete x":         true,
		"flock /tmp/l -c 'kubectl -n p delete x'":             true,
		"uv run kubectl -n p delete x":                        true,
		"yarn run kubectl -n p delete x":                      true,
		"./tools/kubectl -n p delete x":                       true,
		"./with-env.sh kubectl -n p delete x":                 true,
		`python3 -c 'import subprocess; subprocess.run(["kubectl", "-n", "p", "delete", "x"])'`: true,

		"kubectl -n prod get pod delete":          false,
		"kubectl get -o yaml delete":              false,
		"aws s3 ls rm":                            false,
		"git --no-pager stash push":               false,
		"git commit -m push":                      false,
		"rm -r build":                             false,
		"helm -n test upgrade app ./chart":        false,
		"terraform apply -refresh-only -detailed": false,
		"echo kubectl delete":                     false,
		"grep -r kubectl delete":                  false,
	} {
		reasons := policy.Check(Bash, command, Place{}).Reasons
		denied := func(r reason.Reason) bool {
			return r.Kind == reason.Harmful && strings.Contains(r.Message, "the policy forbids")
		}
		if slices.ContainsFunc(reasons, denied) != want {
			t.Errorf("%s: want denied %v, got %v", command, want, reasons)
		}
	}
}
