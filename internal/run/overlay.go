package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/workspace"
)

// overlayMark, in the state folder, names the kernel and the disk on which an overlay last worked.
const overlayMark = "overlay-works"

// canOverlay reports whether the session's sandbox can stand on a shared base.
// gVisor and QEMU hold folders open in a way that a rename on an overlay would break.
func (s *session) canOverlay(ctx context.Context) bool {
	var system unix.Utsname
	var disk unix.Stat_t
	if !s.share || tiers.Strength(s.tier.Name()) > 0 || unix.Uname(&system) != nil || unix.Stat(s.state, &disk) != nil {
		return false
	}
	mark, here := filepath.Join(s.state, overlayMark), fmt.Sprintln(unix.ByteSliceToString(system.Release[:]), disk.Dev)
	if known, _ := os.ReadFile(mark); string(known) == here {
		return true
	}
	dir := filepath.Join(s.run.folder, "probe")
	defer func() { _ = workspace.Remove(dir) }() // else it goes with the run
	mount := sandbox.Mount{
		Source: dir + "/upper", Target: "/probe", Access: sandbox.Writable, Lower: []string{dir + "/lower"},
		NeedsLower: true,
	}
	err := errors.Join(os.MkdirAll(mount.Source, 0o700), os.Mkdir(mount.Source+wire.WorkSuffix, 0o700),
		os.MkdirAll(dir+"/lower/a", 0o700), sandbox.Give(dir))
	if err != nil || unix.Setxattr(dir, "user.airlock", nil, 0) != nil {
		return false
	}
	box, err := live.Start(ctx, live.Spec{Tier: s.tier, Walls: sandbox.Spec{Mounts: []sandbox.Mount{mount}}})
	if err != nil {
		return false
	}
	return errors.Join(box.Remove(ctx, "/probe/a"), box.Close()) == nil && os.WriteFile(mark, []byte(here),
		0o600) == nil
}
