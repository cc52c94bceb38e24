//go:build !linux

package gvisor

import (
	"context"
	"fmt"
	"runtime"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// Prepare fails: runsc is for Linux.
func (Tier) Prepare(context.Context, sandbox.Spec) (sandbox.Sandbox, error) {
	return nil, hint.Wrap(fmt.Errorf("gVisor is %w on %s", sandbox.ErrUnsupported, runtime.GOOS),
		"run this command on Linux")
}
