package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// A Project is what is copied for a working folder.
type Project struct {
	// Root is the top of the repository that holds Dir, or else Dir.
	Root string
	// Dir is the working folder, with links resolved.
	Dir string
	// GitDirs lists git's folders outside Root: a worktree or a submodule has one.
	GitDirs []string
	// Borrows lists the folders from which git borrows objects.
	Borrows []string
	// Notes says, for the user, why git will not work inside.
	Notes []string
}

// Find returns the project for a working folder. It refuses a folder whose
// copy would hand the sandbox the user's whole home.
func Find(dir string) (Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Project{}, fmt.Errorf("cannot find the working folder: %w", err)
	}
	var home string
	if homes := resolveAll([]string{os.Getenv("HOME")}); len(homes) > 0 {
		home = homes[0]
	}
	if why := unfit(dir, home); why != "" {
		return Project{}, hint.Wrap(fmt.Errorf("will not run in %q, because %s", dir, why),
			"cd into a project, or make one: mkdir scratch && cd scratch")
	}
	project := Project{Root: dir, Dir: dir}
	// The search stops below the home folder, which may be a repository of dotfiles.
	for top := dir; unfit(top, home) == "" && (top == dir || !isShared(top)); top = filepath.Dir(top) {
		if dotGit := filepath.Join(top, ".git"); exists(filepath.Join(dotGit, "HEAD")) {
			project.Root = top
			project.Borrows = lenders(top, dotGit)
			break
		} else if link := readSmall(dotGit); link != nil {
			project.Root = top
			project.followGitLink(link, home)
			break
		}
	}
	return project, nil
}

// unfit says why a folder cannot be a project, if it cannot.
func unfit(dir, home string) string {
	switch {
	case dir == "/":
		return "the sandbox would get a copy of the whole machine"
	case dir == home:
		return "it is your home folder, and the sandbox would get a copy of your keys and logins"
	case home != "" && within(dir, home):
		return "it holds your home folder, and the sandbox would get a copy of your keys and logins"
	case within("/proc", dir), within("/sys", dir), dir == "/dev":
		return "it belongs to the kernel"
	case dir == "/etc", dir == "/usr", dir == "/var":
		return "the sandbox needs that folder for itself"
	}
	return ""
}

// isShared reports whether anyone can plant a .git in a folder, as in /tmp.
func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&os.ModeSticky != 0
}

// followGitLink adds the git folder that a .git file names. A project that was
// downloaded could name any folder, so the folder must name the project too.
func (p *Project) followGitLink(link []byte, home string) {
	gitDir, ok := gitfile.LinkTarget(link)
	if !ok {
		return
	}
	gitDir = resolveFrom(p.Root, gitDir)
	if within(p.Root, gitDir) {
		return
	}
	needed, owner := gitDir, ""
	if back := gitfile.FirstLine(readSmall(filepath.Join(gitDir, "gitdir"))); back != "" &&
		filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		needed, owner = filepath.Dir(filepath.Dir(gitDir)), filepath.Dir(resolveFrom(gitDir, back))
	} else if work := gitfile.ConfigValue(readSmall(filepath.Join(gitDir, "config")), "core", "worktree"); work != "" {
		owner = resolveFrom(gitDir, work)
	}
	if owner != p.Root || !exists(filepath.Join(needed, "HEAD")) || unfit(needed, home) != "" {
		p.Notes = append(p.Notes,
			fmt.Sprintf("git will not work inside: .git points to %q, which does not point back (try: git worktree "+
				"repair, or git config core.worktree \"$PWD\")", gitDir))
		return
	}
	p.GitDirs, p.Borrows = append(p.GitDirs, needed), lenders(p.Root, needed)
}

func resolveFrom(dir, path string) string {
	return resolveAll([]string{absoluteFrom(dir, path)})[0]
}

func absoluteFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readSmall returns one of git's small files in the user's project, or nil.
func readSmall(path string) []byte {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, err := readAtMost(f, maxControlSize)
	if err != nil {
		return nil
	}
	return data
}
