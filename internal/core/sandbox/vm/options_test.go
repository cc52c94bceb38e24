package vm

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The device is a stand-in: no test goes near the real one.
func TestMissingHardwareIsAnErrorWithItsCure(t *testing.T) {
	device := filepath.Join(t.TempDir(), "device")
	check := func(accel, system, want string) {
		t.Helper()
		err := checkAccel(accel, system, device)
		if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "AIRLOCK_VM_ACCEL=tcg")) {
			t.Errorf("%s on %s: got %v, want %q", accel, system, err, want)
		}
	}
	check(accelKVM, "linux", "no hardware acceleration: "+device+" is missing\nhint: turn on virtualisation")
	check(accelHVF, "linux", "there is no hvf on linux")
	check(accelKVM, "darwin", "there is no kvm on darwin")
	check(accelHVF, "darwin", "")
	check(accelTCG, "linux", "")
	if err := os.WriteFile(device, nil, 0); err != nil {
		t.Fatal(err)
	}
	check(accelKVM, "linux", "kvm") // a user is told of the group, and root to be such a user
	if err := os.Chmod(device, 0o666); err != nil {
		t.Fatal(err)
	}
	check(accelKVM, "linux", "")
}

func TestOptions(t *testing.T) {
	config := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", config)
	if err := os.Mkdir(config+"/airlock", 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ settings, variable, want string }{
		{"", "", hardwareOf(runtime.GOOS) + " 30s"},
		{"\ufeff[vm]\r\n\r\naccel = 'tcg'\r\npatience = '1m'\r\n", "", "tcg 1m0s"},
		{"[vm]\naccel = 'hvf'", " tcg\n", "tcg 30s"},
		{"[vm]\naccel = 'auto'", "", `config.toml cannot be "auto"`},
		{"[vm]\npatience = '1ms'", "", "is not between 2s and"},
		{"[vm]\nacel = 'tcg'", "", "acel"},
	} {
		t.Setenv(accelVariable, c.variable)
		if err := os.WriteFile(config+"/airlock/config.toml", []byte(c.settings), 0o644); err != nil {
			t.Fatal(err)
		}
		o, err := loadOptions()
		got := o.Accel + " " + o.Patience.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q and %q: got %q, want %q", c.settings, c.variable, got, c.want)
		}
	}
}
