package run

import (
	"testing"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
)

func FuzzProjectFileNeverLoosens(f *testing.F) {
	f.Add("[sandbox]\nmemory = '9T'\ncpus = 64\npids = 99999\ndisk = '9T'\ntimeout = '99h'\n")
	f.Add("[sandbox]\ncpus = nan\npids = -1\n")
	f.Add("[run]\nnet = 'public'\nenv = ['A']\nmounts = ['/']\nreads = false\nsecrets = 'keep'\ninstall = true\n")
	f.Add("[network]\nallow = ['*.test']\nexpected = ['a.test']\nhost_ports = ['22']\nno_forward = false\n")
	f.Fuzz(func(t *testing.T, text string) {
		var file projectFile
		if textfile.DecodeTOML("fuzz", []byte(text), &file) != nil {
			return
		}
		given := sandbox.Limits{Memory: sandbox.GiB, CPUs: 1, PIDs: 100, Disk: sandbox.GiB, Timeout: 1e9}
		w := walls{tier: native.Tier{}, limits: given, offline: true, reads: true, secrets: secretsExclude, policy: egress.Policy{NoForward: true}}
		if _, err := w.tighten(file, "."); err != nil {
			return
		}
		l := w.limits
		held := l.Memory <= given.Memory && l.CPUs <= given.CPUs && l.PIDs <= given.PIDs && l.Disk <= given.Disk && l.Timeout <= given.Timeout &&
			l.Memory > 0 && l.CPUs > 0 && l.PIDs > 0 && l.Disk > 0 && l.Timeout > 0
		added := len(w.env) + len(w.mounts) + len(w.policy.Allow) + len(w.policy.Expected) + len(w.policy.HostPorts)
		if !held || added > 0 || !w.offline || !w.reads || w.install || w.secrets != secretsExclude || !w.policy.NoForward {
			t.Errorf("loosened to %+v", w)
		}
	})
}
