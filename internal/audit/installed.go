package audit

import (
	"context"
	"errors"

	"github.com/airlock/airlock/internal/audit/target"
)

// AuditInstalled audits each extension in turn and hands over its report. One
// that holds no files gives an agent nothing, and is passed over.
func (a *Auditor) AuditInstalled(ctx context.Context, all []target.Installed, each func(*Report) error) error {
	for _, installed := range all {
		t, err := installed.Open(ctx)
		if err != nil {
			return err
		}
		auditor := *a
		auditor.pinWhatFits = true // a server's declaration has no files of its own
		report, err := auditor.AuditTarget(ctx, t)
		t.Close()
		if err == nil {
			err = each(report)
		}
		if err != nil && !errors.Is(err, errEmpty) {
			return err
		}
	}
	return nil
}
