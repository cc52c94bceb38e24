package airlock_test

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock"
	"github.com/airlock/airlock/internal/testenv"
)

// mainTB lets TestMain call a helper that is made for tests.
type mainTB struct{ testing.TB }

func (mainTB) Helper()           {}
func (mainTB) Fatal(args ...any) { log.Fatal(args...) }

// TestMain gives the examples the program, a fresh home and an empty project.
func TestMain(m *testing.M) {
	bin := filepath.Dir(testenv.Program(mainTB{}, "airlock"))
	home, err := os.MkdirTemp("", "airlock-example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	os.Clearenv()
	project := filepath.Join(home, "project")
	err = errors.Join(os.Setenv("HOME", home), os.Setenv("PATH", bin+":/usr/bin:/bin"), os.Mkdir(project, 0o755),
		os.Chdir(project))
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestFailuresAreErrorsWithTheirCause(t *testing.T) {
	ctx := t.Context()
	fails := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	_, err := airlock.Open(airlock.Config{Program: "no-such-airlock"})
	fails(err, "install it")
	client, err := airlock.Open(airlock.Config{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Start(ctx, airlock.Spec{Flags: []string{"--memory=lots"}})
	fails(err, "is not a size")

	s, err := client.Start(ctx, airlock.Spec{Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	fails(s.ReadFile(ctx, "-none", io.Discard), "-none")
	fails(s.WriteFile(ctx, "/usr/mine", strings.NewReader("x")), "/usr/mine")

	running, cancel := context.WithCancel(ctx)
	defer cancel()
	started, out := io.Pipe()
	go func() {
		_, _ = started.Read(make([]byte, 10)) // however that ends
		cancel()
	}()
	_, err = s.Exec(running, airlock.Command{Argv: []string{"sh", "-c", "echo; sleep 600"}, Stdout: out})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled command: %v", err)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	_, err = s.Exec(ctx, airlock.Command{Argv: []string{"true"}})
	fails(err, "not running")
}
