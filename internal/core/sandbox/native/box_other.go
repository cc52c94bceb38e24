//go:build !linux

package native

import (
	"context"
	"fmt"
	"runtime"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// Prepare fails: namespaces are Linux's.
func (Tier) Prepare(context.Context, sandbox.Spec) (sandbox.Sandbox, error) {
	return nil, hint.Wrap(fmt.Errorf("the native sandbox is %w on %s", sandbox.ErrUnsupported, runtime.GOOS),
		"run this command on Linux")
}

// MeterDiskLater has no sandbox to work on.
func MeterDiskLater(sandbox.Sandbox) (begin func() error) {
	return func() error { return sandbox.ErrUnsupported }
}

// Expect does nothing where there are no sandboxes.
func Expect() {}
