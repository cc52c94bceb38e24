package imagetest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// A Registry is the CNCF's Distribution, serving plain HTTP on the loopback.
type Registry struct {
	Host string
	Stop func()
}

// NewRegistry starts an empty registry, until the test ends.
func NewRegistry(t testing.TB) Registry {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "config.yml")
	text := fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: '127.0.0.1:0'}\n", dir)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, testenv.Tool(t, "docker-registry"), "serve", config)
	cmd.Env = []string{}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // it reports the kill
	})
	t.Cleanup(stop)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, rest, ok := strings.Cut(lines.Text(), "listening on 127.0.0.1:"); ok {
			port, _, _ := strings.Cut(rest, `"`)
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return Registry{net.JoinHostPort("127.0.0.1", port), stop}
		}
	}
	t.Fatal("the registry did not start")
	return Registry{}
}

// Push copies a layout to a name in the registry, and returns the full name.
// The flags are skopeo's.
func (r Registry) Push(t testing.TB, layout, name string, flags ...string) string {
	t.Helper()
	Copy(t, layout, "docker://"+r.Host+"/"+name, append(flags, "--dest-tls-verify=false")...)
	return r.Host + "/" + name
}

// Copy has skopeo write a layout's image to a destination such as "oci-archive:FILE".
func Copy(t testing.TB, layout, destination string, flags ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "skopeo"), "--insecure-policy", "copy", "--quiet")
	cmd.Args = append(append(cmd.Args, flags...), "oci:"+layout, destination)
	// Without the last, root's skopeo would keep its notes in /var/lib.
	cmd.Env = []string{"HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir(), "_CONTAINERS_ROOTLESS_UID=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", cmd.Args, err, out)
	}
}
