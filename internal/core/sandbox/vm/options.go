package vm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// QEMU's names for its ways to run a machine's instructions.
const (
	accelKVM = "kvm"
	accelHVF = "hvf"
	accelTCG = "tcg"
)

const (
	accelVariable = "AIRLOCK_VM_ACCEL"
	kvmDevice     = "/dev/kvm"
	orEmulate     = "; " + accelVariable + "=tcg emulates instead, many times slower"
)

// options is the [vm] section of the settings.
type options struct {
	Accel string `toml:"accel"`
	// Patience is how long a machine may be silent before it counts as hung.
	Patience sandbox.Duration `toml:"patience"`
}

func loadOptions() (options, error) {
	o := options{Patience: sandbox.Duration(defaultPatience)}
	if err := settings.Section("vm", &o); err != nil {
		return o, err
	}
	source := "accel in [vm] of " + settings.Path()
	if chosen := strings.TrimSpace(os.Getenv(accelVariable)); chosen != "" {
		o.Accel, source = chosen, accelVariable
	}
	o.Accel = cmp.Or(o.Accel, hardwareOf(runtime.GOOS))
	switch {
	case !slices.Contains([]string{accelKVM, accelHVF, accelTCG}, o.Accel):
		return o, hint.Wrap(fmt.Errorf("%s cannot be %q", source, o.Accel),
			"use kvm on Linux, hvf on macOS, or tcg to emulate")
	case time.Duration(o.Patience) < minPatience || time.Duration(o.Patience) > maxPatience:
		return o, hint.Wrap(fmt.Errorf("patience in [vm] of %s is not between %s and %s", settings.Path(),
			minPatience, maxPatience),
			"the default is %q", defaultPatience)
	}
	return o, nil
}

func hardwareOf(system string) string {
	if system == "darwin" {
		return accelHVF
	}
	return accelKVM
}

// checkAccel reports hardware that is out of reach. Emulation is never chosen
// in its place: it is a weaker wall. The device is not opened.
func checkAccel(accel, system, device string) error {
	switch own := hardwareOf(system); {
	case accel != accelTCG && accel != own:
		return hint.Wrap(fmt.Errorf("there is no %s on %s", accel, system),
			"set %s=%s%s", accelVariable, own, orEmulate)
	case accel != accelKVM:
		return nil
	}
	const lack = "the vm tier has no hardware acceleration: "
	info, err := os.Stat(device)
	if errors.Is(err, fs.ErrNotExist) {
		return hint.Wrap(fmt.Errorf(lack+"%s is missing", device),
			"turn on virtualisation in the firmware, or nested virtualisation for this machine%s", orEmulate)
	}
	if err == nil {
		err = unix.Access(device, unix.R_OK|unix.W_OK)
	}
	if err != nil {
		return hint.Wrap(fmt.Errorf(lack+"%s: %w", device, err),
			"run sudo usermod -aG kvm $USER, and log in again%s", orEmulate)
	}
	if uid, _ := sandbox.Owner(); uid != os.Geteuid() && info.Mode().Perm()&0o006 != 0o006 {
		return hint.Wrap(fmt.Errorf(lack+"QEMU never runs as root, and %s is closed to other users", device),
			"start Airlock as a user in the group kvm%s", orEmulate)
	}
	return nil
}
