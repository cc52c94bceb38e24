package toolchain

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// An installation is built in the folder work, and takes the name prefix only
// when it is whole.
type installation struct {
	micromamba, work, prefix, home string
	report                         func(done, total int)
}

func (job installation) run(ctx context.Context, l *language, s span) error {
	fresh := filepath.Join(job.work, "new")
	if err := errors.Join(os.RemoveAll(fresh), os.MkdirAll(job.work, 0o700)); err != nil {
		return err
	}
	spec := l.packages[0] + ">=" + s.from.String()
	if s.below != endless {
		spec += ",<" + s.below.String()
	}
	args := []string{
		"create", "--yes", "--root-prefix", filepath.Join(job.work, "root"), "--prefix", fresh, "--relocate-prefix",
		insidePath(job.prefix),
		"--override-channels", "--channel", "conda-forge", spec,
	}
	cmd := exec.CommandContext(ctx, job.micromamba, append(args, l.packages[1:]...)...)
	// With another home it leaves nothing in the user's, yet it still needs the
	// user's proxy and mirror settings.
	cmd.Dir, cmd.Env = job.work, append(os.Environ(), "HOME="+job.work, "XDG_CACHE_HOME="+job.work)
	for _, rc := range matches(job.home, []string{".condarc", ".mambarc"}) {
		cmd.Args = append(cmd.Args, "--rc-file", rc)
	}
	if err := job.watch(cmd); err != nil {
		return err
	}
	if err := openToAll(fresh); err != nil {
		return err
	}
	return os.Rename(fresh, job.prefix)
}

// watch runs micromamba, and turns what it prints into progress or an error.
func (job installation) watch(cmd *exec.Cmd) error {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	var planned, linked int
	var last string
	unsolvable := false
	for lines := bufio.NewScanner(output); lines.Scan(); {
		switch line := strings.TrimSpace(lines.Text()); {
		case strings.HasPrefix(line, "+ "):
			planned++
		case line == "Transaction starting":
			job.report(1, planned+1)
		case strings.HasPrefix(line, "Linking "):
			linked++
			job.report(1+linked, planned+1)
		case strings.Contains(line, "Could not solve for environment specs"):
			unsolvable = true
		case last == "" && (strings.HasPrefix(line, "critical") || strings.Contains(line, "rror")):
			last = line
		}
	}
	output.Close() // if a line was too long to scan, this frees the writer
	switch err := cmd.Wait(); {
	case err == nil:
		return nil
	case unsolvable:
		return errNotOffered
	default:
		return hint.Wrap(fmt.Errorf("micromamba failed (%w): %s", err, last),
			"check that this machine can reach conda-forge")
	}
}

// openToAll undoes a strict umask, since the workload may run under another
// id. The state folder still keeps other users out.
func openToAll(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if mode := info.Mode().Perm(); mode&0o004 == 0 {
			return os.Chmod(path, mode|mode&0o500>>3|mode&0o500>>6)
		}
		return nil
	})
}
