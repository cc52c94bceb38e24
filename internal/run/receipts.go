package run

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/ledger"
)

// A session has two receipts. The first is on disk before the command starts,
// so even a run whose Airlock was killed is in the ledger.
const (
	receiptKind = "run"
	// controlKind is for what the user does to a live run. The decision names the action.
	controlKind = "control"

	decisionStarted   = "started"
	decisionContained = "contained" // the command ended, inside its walls
	decisionFailed    = "failed"    // the sandbox could not be built, or broke
)

// subject names the session's command by digest, since arguments hold prompts
// and sometimes keys.
func (s *session) subject() map[string]string {
	return map[string]string{"run": s.run.ID, "command": ledger.Digest([]byte(strings.Join(s.argv, "\x00")))}
}

func (s *session) signStart() (_ *ledger.Receipt, err error) {
	project, err := s.copy.Digest()
	if err != nil {
		return nil, err
	}
	subject := s.subject()
	subject["project"] = "sha256:" + project
	var names []string
	for _, entry := range s.userEnv {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	details := map[string]any{
		"session": len(s.run.Sessions), "program": filepath.Base(s.argv[0]),
		"tier": s.tier.Name(), "limits": s.limits, "network": s.network(),
	}
	for key, list := range map[string][]string{
		"allow": s.policy.Allow, "project_allow": s.policy.Within, "host_ports": s.policy.HostPorts,
		"grants": s.grantNames, "mcp_servers": s.serverNames(), "env": names, "mounts": s.mounts,
	} {
		if len(list) > 0 {
			details[key] = list
		}
	}
	if s.request.Detach {
		details["detached"] = true
	}
	if s.agentName != "" {
		details["agent"] = s.agentName
	}
	if s.ledger, err = ledger.Open(s.state); err != nil {
		return nil, fmt.Errorf("nothing runs without a receipt: %w", err)
	}
	receipt, err := s.ledger.Append(ledger.Entry{
		Kind: receiptKind, Decision: decisionStarted, Subject: subject, Context: details,
	})
	if err != nil {
		return nil, fmt.Errorf("nothing runs without a receipt: %w", err)
	}
	return &receipt, nil
}

// signAbandoned closes the account of a session whose command never started.
func (s *session) signAbandoned(opening ledger.Receipt) error {
	_, err := s.ledger.Append(ledger.Entry{
		Kind: receiptKind, Decision: decisionFailed, Subject: s.subject(),
		Context: map[string]any{"start": opening.Index, "ran": false},
	})
	return err
}

// signEnd records how the command ended, what really held it, and digests of
// what it left behind.
func (s *session) signEnd(opening ledger.Receipt, entry Session, changes string) (ledger.Receipt, error) {
	subject := s.subject()
	subject["timeline"] = s.events.Digest()
	if changes != "" {
		subject["changes"] = "sha256:" + changes
	}
	result := entry.Result
	details := map[string]any{
		"start": opening.Index, "exit_code": result.ExitCode, "duration_ms": result.Duration.Milliseconds(),
		"tier": entry.Tier, "survivors": result.Survivors, "timeline": entry.Totals,
	}
	if len(result.Mechanisms) > 0 {
		details["mechanisms"] = result.Mechanisms
	}
	if len(result.Digests) > 0 {
		details["digests"] = result.Digests
	}
	if result.Hit != "" {
		details["limit_hit"] = result.Hit
	}
	if len(s.outcome.Languages) > 0 {
		details["languages"] = s.outcome.Languages
	}
	decision := decisionContained
	if entry.Error != "" || result.Survivors > 0 {
		decision = decisionFailed
	}
	receipt, err := s.ledger.Append(ledger.Entry{
		Kind: receiptKind, Decision: decision, Subject: subject, Context: details,
	})
	if err != nil {
		return receipt, fmt.Errorf("the run has ended, but its receipt could not be written: %w", err)
	}
	return receipt, nil
}
