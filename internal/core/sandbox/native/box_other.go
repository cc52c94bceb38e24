//go:build !linux

package native

import (
	"context"
	"fmt"
	"runtime"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// Prepare fails: namespaces are Linux's.
func (Tier) Prepare(context.Context, sandbox.Spec) (sandbox.Sandbox, error) {
	return nil, fmt.Errorf("the native sandbox is %w on %s\nhint: run this command on Linux", sandbox.ErrUnsupported, runtime.GOOS)
}

// MeterDiskLater has no sandbox to work on.
func MeterDiskLater(sandbox.Sandbox) (begin func() error) {
	return func() error { return sandbox.ErrUnsupported }
}

// Expect does nothing where there are no sandboxes.
func Expect() {}
