package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/core/ledger"
)

// decode reads a stored report, and holds it to its receipt. Digests are taken of
// the stored bytes, since decoding and encoding again need not give the same.
func (r *Report) decode(stored []byte) error {
	var parts struct {
		Findings, Stages, Artifact json.RawMessage
		Receipt                    struct {
			Subject map[string]string
			Context struct{ Target, Resolved, Grade, Tier, Coverage string }
		}
	}
	if err := cmp.Or(json.Unmarshal(stored, r), json.Unmarshal(stored, &parts)); err != nil {
		return err
	}
	if r.Target == nil || r.SBOM == nil {
		return errors.New("it lacks the target or the artifact")
	}
	subject, signed := parts.Receipt.Subject, parts.Receipt.Context
	stages, sbom := ledger.Digest(parts.Stages), ledger.Digest(parts.Artifact)
	for _, field := range []struct{ name, shown, signed string }{
		{"kind", "audit", r.Receipt.Kind},
		{"verdict", string(r.Verdict), r.Receipt.Decision},
		{"grade", r.Grade, signed.Grade},
		{"tier", string(r.Tier), signed.Tier},
		{"coverage", string(r.Coverage), signed.Coverage},
		{"target", r.Target.Name, signed.Target},
		{"version", r.Target.Resolved, signed.Resolved},
		{"artifact", "sha256:" + r.SBOM.Digest, subject["artifact"]},
		{"findings", ledger.Digest(parts.Findings), subject["findings"]},
		{"reason", r.Reason, r.Stage(finding.Trust).Detail},
		// The first receipts had no digests of these two.
		{"stages", stages, cmp.Or(subject["stages"], stages)},
		{"bill of materials", sbom, cmp.Or(subject["bill"], sbom)},
	} {
		if field.shown != field.signed {
			return fmt.Errorf("it differs from its receipt in the %s", field.name)
		}
	}
	return nil
}
