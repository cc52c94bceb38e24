package vm_test

import "testing"

func TestProcessorsNameAndAcceptedCaches(t *testing.T) {
	u, _ := newUser(t)
	u.Env = append(u.Env, "USER=ada")
	name := u.Must("airlock", "run", "--isolation", "native", "sh", "-c", "echo accepted >~/.cache/file; id -un")
	u.Must("airlock", "apply")
	out := u.Must("airlock", "run", "--net", "none", "sh", "-ec", "lscpu -p=cpu; id -un; echo own >>~/.cache/file; cat ~/.cache/file")
	wantText(t, out, "\n0\n", name+"accepted\nown\n")
	if later := u.Must("airlock", "run", "--isolation", "native", "sh", "-c", "cat ~/.cache/file"); later != "accepted\n" {
		t.Errorf("a later run finds %q", later)
	}
}
