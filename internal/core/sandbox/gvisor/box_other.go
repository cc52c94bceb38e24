//go:build !linux

package gvisor

import (
	"context"
	"fmt"
	"runtime"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// Prepare fails: runsc is for Linux.
func (Tier) Prepare(context.Context, sandbox.Spec) (sandbox.Sandbox, error) {
	return nil, fmt.Errorf("gVisor is %w on %s\nhint: run this command on Linux", sandbox.ErrUnsupported, runtime.GOOS)
}
