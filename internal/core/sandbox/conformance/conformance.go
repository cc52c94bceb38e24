// Package conformance is the one suite that every isolation tier must pass.
//
// The cases about the Go interface call the tier directly and are harmless.
// The cases about walls and limits start the real program as a throwaway user,
// and every hog in them is bounded.
package conformance

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/testenv"
)

// A Subject is a tier under test.
type Subject struct {
	Tier sandbox.Tier
	// Equip, if set, gives a new user what the tier needs.
	Equip func(*testing.T, *testenv.User)
}

// Run runs the suite.
func Run(t *testing.T, s Subject) {
	for _, c := range []struct {
		name string
		run  func(Subject, *testing.T)
	}{
		{"Streams", Subject.streams},
		{"ExitCodes", Subject.exitCodes},
		{"Mounts", Subject.mounts},
		{"Events", Subject.events},
		{"Endings", Subject.endings},
		{"ManyCommands", Subject.manyCommands},
		{"Idle", Subject.idle},
		{"LiveLimits", Subject.liveLimits},
		{"Walls", Subject.walls},
		{"WallsAsRoot", Subject.wallsAsRoot},
		{"EverydayPrograms", Subject.everydayPrograms},
		{"MemoryLimit", Subject.memoryLimit},
		{"ProcessLimit", Subject.processLimit},
		{"DiskLimit", Subject.diskLimit},
		{"CPULimit", Subject.cpuLimit},
		{"DiesWithAirlock", Subject.diesWithAirlock},
		{"DestructionCostsOneSandbox", Subject.destructionCostsOneSandbox},
		{"Terminal", Subject.terminal},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(s, t)
		})
	}
}

func (s Subject) equip(t *testing.T, u *testenv.User) *testenv.User {
	t.Helper()
	if s.Equip != nil {
		s.Equip(t, u)
	}
	return u
}

func (s Subject) user(t *testing.T) *testenv.User {
	t.Helper()
	return s.equip(t, testenv.NewUser(t))
}

// run prepares `airlock run` on the tier, with no network.
func (s Subject) run(u *testenv.User, flags []string, argv ...string) *exec.Cmd {
	return u.Command("airlock", slices.Concat([]string{
		"run", "--net", "none", "--isolation", s.Tier.Name(),
	}, flags, []string{"--"}, argv)...)
}
