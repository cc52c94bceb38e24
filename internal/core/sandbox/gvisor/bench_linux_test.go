package gvisor_test

import (
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// BenchmarkExec is a whole exec, with its policy and receipt, beside a bare
// runsc running the same shell.
func BenchmarkExec(b *testing.B) {
	u := newUser(b)
	testenv.Interleave(b,
		testenv.Contender{Name: "airlock", Do: func() { u.Must("airlock", "exec", "--lang", "bash", "-c", "true") }},
		testenv.Contender{Name: "runsc-do", Do: func() {
			u.Must("runsc", "--root", u.Home+"/runsc", "--rootless", "--network=none", "--ignore-cgroups", "do", "bash", "--norc", "-c", "true")
		}},
	)
}
