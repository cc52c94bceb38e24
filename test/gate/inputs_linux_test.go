package gate_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestLargeInputsAreNotHeldInMemory(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Must("sh", "-ec", "head -c 100M /dev/urandom >large; mkdir -p many/deep; split -b 1M large many/deep/; echo 1 >many/small")
	sum, _, _ := strings.Cut(u.Must("sha256sum", "large"), " ")
	const code = "cat many/small; stat -c %a large; sha256sum <large; cat many/deep/* | sha256sum"

	// A child of this process would start with this process's peak.
	const peak = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
sys.exit(f"it took {megabytes} MB" if megabytes > 80 else 0)`
	got := u.Must("python3", "-c", peak, testenv.Program(t, "airlock"),
		"exec", "--lang", "bash", "--policy", "dev", "--input", "large", "--input", "many", "-c", code)
	if want := "1\n444\n" + strings.Repeat(sum+"  -\n", 2); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, r := execute(t, u, "bash", "true", "--input", "large"); r.Subject["input:large"] != "sha256:"+sum {
		t.Errorf("the receipt names %v", r.Subject)
	}
}
