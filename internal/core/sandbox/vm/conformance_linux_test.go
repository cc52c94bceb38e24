package vm_test

import (
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/conformance"
	"github.com/airlock/airlock/internal/core/sandbox/vm"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) {
	name, value, _ := strings.Cut(vmtest.Emulate, "=")
	if os.Setenv(name, value) != nil || os.Setenv("XDG_CONFIG_HOME", "/nonexistent") != nil {
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// tier has the released program as init: this one has the race detector in it.
func tier(t testing.TB) vm.Tier {
	return vm.Tier{Kit: vmtest.Kit(t), Init: testenv.Program(t, "airlock")}
}

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Subject{Tier: tier(t), Equip: func(t *testing.T, u *testenv.User) { vmtest.Equip(t, u) }})
}
