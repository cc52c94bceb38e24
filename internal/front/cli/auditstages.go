package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/audit/pin"
	"github.com/airlock/airlock/internal/audit/trial"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// stageFlags choose the optional stages of an audit.
type stageFlags struct {
	noModel, noSandbox bool
	choice             *tiers.Choice
	fetch              bool
	server             []string // the command that starts the target as an MCP server
}

func addStageFlags(cmd *cobra.Command) *stageFlags {
	flags := &stageFlags{choice: addSandboxFlags(cmd)}
	cmd.Flags().BoolVar(&flags.noModel, "no-llm", false, "do not ask a model")
	cmd.Flags().BoolVar(&flags.noSandbox, "no-sandbox", false, "do not run the entry points in a sandbox")
	cmd.Flags().BoolVar(&flags.fetch, "fetch-deps", false,
		"fetch missing dependencies for the trial, without running their scripts")
	return flags
}

// auditor returns an auditor with the chosen stages and no ledger.
func (f *stageFlags) auditor() (*audit.Auditor, error) {
	auditor := &audit.Auditor{
		Judge: audit.Skip("switched off with --no-llm"), Trial: audit.Skip("switched off with --no-sandbox"),
	}
	if !f.noSandbox {
		stage, err := trial.ForUser(*f.choice)
		if err != nil {
			return nil, err
		}
		stage.Install, stage.Server = f.fetch, f.server
		auditor.Trial = stage
	}
	var err error
	if !f.noModel {
		auditor.Judge, err = audit.JudgeFromEnv(os.Getenv)
	}
	return auditor, err
}

// recordingAuditor returns an auditor that also writes receipts, keeps its
// reports and knows what the user has accepted.
func (f *stageFlags) recordingAuditor() (*audit.Auditor, error) {
	auditor, err := f.auditor()
	if err != nil {
		return nil, err
	}
	stateDir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	auditor.Accepted, auditor.History = audit.AcceptancesIn(stateDir), audit.HistoryIn(stateDir)
	auditor.Pins = pin.StoreIn(stateDir)
	if auditor.Baseline, err = savedBaseline(); err != nil {
		return nil, err
	}
	auditor.Ledger, err = ledger.OpenUser()
	return auditor, err
}

// savedBaseline returns the baseline that the user's settings name, or nil.
func savedBaseline() (*audit.Baseline, error) {
	var saved struct {
		Baseline string `toml:"baseline"`
	}
	if err := settings.Section("audit", &saved); err != nil || saved.Baseline == "" {
		return nil, err
	}
	if !filepath.IsAbs(saved.Baseline) { // any project could then bring its own
		return nil, hint.Wrap(fmt.Errorf("the baseline %q in %s would be another file in each project",
			saved.Baseline, settings.Path()),
			"give its absolute path")
	}
	return audit.ReadBaseline(saved.Baseline, false)
}
