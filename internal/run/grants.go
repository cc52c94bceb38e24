package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/grant"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// branchesFile, in a run's folder, lists the branches that its pushes created.
const branchesFile = "branches"

// approvalLimits allow for a long day of work by an agent with helpers.
var approvalLimits = approval.Limits{AtOnce: 16, Asked: 200, Held: 1000}

// planGrants finds the credentials that the user lends to this session.
func (s *session) planGrants(options Options) (err error) {
	switch s.grantNames = options.Grants; {
	case len(s.grantNames) > 0 && s.projectOffline:
		return hint.New("the project's "+projectFileName+" gives its runs no network, so a grant could reach nothing",
			"leave out --grant, or change that file")
	case options.ApprovalTime < 0:
		return hint.New("a request cannot wait for less than no time", "write it like --approval-time 10m")
	}
	s.approvals = approval.NewQueue(approval.Config{
		Approve: s.askUser, Expiry: options.ApprovalTime, Limits: approvalLimits, Sign: s.signGrant,
		Kind: grant.ReceiptKind,
	})
	// The user's MCP servers are the agent's to set up.
	names := slices.DeleteFunc(slices.Clone(s.grantNames),
		func(name string) bool { return strings.HasPrefix(name, "mcp:") })
	s.grants, err = grant.Open(names, grant.Config{
		Environ: slices.Concat(os.Environ(), s.userEnv), Queue: s.approvals, Sign: s.signGrant,
		BranchFile: func() string { return filepath.Join(s.run.folder, branchesFile) },
	})
	if err == nil {
		s.withhold(s.grants.Withheld)
	}
	return err
}

// withhold keeps out variables that came by --env, and have done their work outside.
func (s *session) withhold(names []string) {
	s.userEnv = slices.DeleteFunc(slices.Clone(s.userEnv), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

func (s *session) signGrant(entry ledger.Entry) (ledger.Receipt, error) {
	entry.Subject = maps.Clone(entry.Subject)
	entry.Subject["run"] = s.run.ID
	receipt, err := s.ledger.Append(entry)
	if err != nil {
		return receipt, fmt.Errorf("nothing is sent without a receipt: %w", err)
	}
	return receipt, nil
}

// withGitHelper adds to the user's git settings what names a grant when a server wants a login.
func withGitHelper(files []sandbox.File) []sandbox.File {
	for i, file := range files {
		if filepath.Base(file.Path) == ".gitconfig" {
			files[i].Data = append(file.Data, grant.GitHelper...)
		}
	}
	return files
}

// suggestGrants names those that the session's programs lacked.
func (s *session) suggestGrants(failed bool) {
	wanted := s.suggester.Grants(os.Environ(), s.grantNames, failed, s.origin)
	if len(wanted) > 0 {
		s.note("%s", hint.Text(hint.New("a command may have needed a login, and logins stay outside",
			"lend one with airlock resume --grant "+strings.Join(wanted, " --grant ")+" "+s.run.Ref())))
	}
}

// origin returns the URL of the real project's remote, or "".
func (p place) origin() string {
	for _, dir := range append([]string{filepath.Join(p.Root, ".git")}, p.GitDirs...) {
		if config, err := textfile.Read(filepath.Join(dir, "config"), maxSettings); err == nil {
			return gitfile.ConfigValue(config, `remote "origin"`, "url")
		}
	}
	return ""
}

// grantInstructions tells an agent what it may do with the user's logins.
func (s *session) grantInstructions() string {
	if len(s.grantNames) == 0 {
		return "If you need a login, as for git push, ask the user to resume the run with --grant.\n"
	}
	return fmt.Sprintf(`Airlock adds the user's logins to your requests for: %s. Use git and other clients as usual.
A forced push, a merge and the like wait for the user's approval, for up to %s.
If one is refused, do not try another way.
`, strings.Join(s.grantNames, ", "), s.approvals.Expiry().Round(time.Second))
}
