// Package credential finds the user's secrets on the host: in variables, in
// what commands print, with git's helpers, in .netrc, in the keychain and with
// the clouds' logins. Nothing here is ever given to a sandbox.
package credential

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// programTimeout ends a program that hangs. It is long, because a renewal
	// that is cut off may have spent the refresh token.
	programTimeout = 2 * time.Minute
	// life is how long a secret is used before its source is asked again. It is Claude Code's figure.
	life = 5 * time.Minute
	// maxFile is far above any .netrc or key file.
	maxFile = 1 << 20
)

// A Secret is a token, or a password and its user.
type Secret struct{ User, Token string }

// A Source yields a secret. Its Token is empty if the host has none there.
type Source func() (Secret, error)

// Fixed is the source of a secret that is already known.
func Fixed(secret Secret) Source { return func() (Secret, error) { return secret, nil } }

// First yields the first secret that one of the sources has.
func First(sources ...Source) Source {
	return func() (Secret, error) {
		for _, source := range sources {
			if secret, err := source(); err != nil || secret.Token != "" {
				return secret, err
			}
		}
		return Secret{}, nil
	}
}

// Cached asks a source every few minutes, so that a renewed secret is picked up.
func Cached(source Source) Source {
	return renewing(func() (Secret, time.Time, error) {
		secret, err := source()
		if secret.Token == "" {
			return secret, time.Time{}, err
		}
		return secret, time.Now().Add(life), err
	})
}

// renewing keeps what get returns until the time that it names.
func renewing[T any](get func() (value T, until time.Time, err error)) func() (T, error) {
	var mu sync.Mutex
	var kept T
	var until time.Time
	return func() (T, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Now().Round(0).Before(until) { // the wall clock also counts the time that the machine slept
			return kept, nil
		}
		value, end, err := get()
		if err == nil {
			kept, until = value, end
		}
		return value, err
	}
}

// Environ is the host's variables, as NAME=VALUE. Of two with one name, the later counts.
type Environ []string

// Get returns a variable's value, without the space around it.
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Variable is the first of some variables that is set.
func (e Environ) Variable(names ...string) Source {
	for _, name := range names {
		if value := e.Get(name); value != "" {
			return Fixed(Secret{Token: value})
		}
	}
	return Fixed(Secret{})
}

// Shell is what a shell command prints.
func (e Environ) Shell(command string) Source {
	return func() (Secret, error) {
		printed, err := e.Output("", "/bin/sh", "-c", command)
		if err == nil && printed == "" {
			err = errors.New("it printed nothing")
		}
		return Secret{Token: printed}, err
	}
}

// Program is what a program prints, if it is installed and succeeds.
func (e Environ) Program(argv ...string) Source {
	return func() (Secret, error) {
		printed, err := e.Output("", argv...)
		if err != nil {
			return Secret{}, nil //nolint:nilerr // which is how such a program says that it has no login
		}
		return Secret{Token: printed}, nil
	}
}

// Git is what git's credential helpers have for a repository, or for a host if path is empty.
func (e Environ) Git(host, path string) Source {
	silent := slices.Concat(e, Environ{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never"})
	return func() (Secret, error) {
		// git fails, and prints nothing, if no helper has one.
		printed, _ := silent.Output(fmt.Sprintf("url=https://%s/%s\n\n", host, path), "git", "credential", "fill")
		fields := Environ(strings.Split(printed, "\n"))
		return Secret{User: fields.Get("username"), Token: fields.Get("password")}, nil
	}
}

// Output runs a program of the user's, and returns what it prints.
func (e Environ) Output(input string, argv ...string) (string, error) {
	var output strings.Builder
	err := e.run(argv, func(cmd *exec.Cmd) { cmd.Stdin, cmd.Stdout = strings.NewReader(input), &output })
	return strings.TrimSpace(output.String()), err
}

// Run runs a program of the user's with no pipe, whose closing could cut a renewal short.
func (e Environ) Run(argv ...string) error { return e.run(argv, func(*exec.Cmd) {}) }

// run starts a program in an empty folder, where no project's settings can reach it.
func (e Environ) run(argv []string, connect func(*exec.Cmd)) error {
	dir, err := os.MkdirTemp("", "airlock-login")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), programTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append([]string{}, e...), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of a Ctrl-C's reach
	connect(cmd)
	return cmd.Run()
}
