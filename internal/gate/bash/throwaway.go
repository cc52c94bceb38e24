package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// This file tells the copies and images that are made to be thrown away from
// the repositories and disks that they look like.

// agentWorktrees is where Claude Code checks a project out again for a side task.
const agentWorktrees = ".claude/worktrees/"

// inWorktree returns a path relative to the agent's worktree that holds it, or
// else as it is. Such a folder is a checkout, and none of the agent's settings.
func inWorktree(name string) string {
	before, after, found := strings.Cut(name, agentWorktrees)
	if !found || before != "" && !strings.HasSuffix(before, "/") {
		return name
	}
	_, rest, _ := strings.Cut(after, "/")
	return rest
}

// cloneKey is where a scope notes that git clone has made a folder on every way here.
func cloneKey(dir string) string { return "clone " + dir }

// noteClone remembers the folder that a git clone makes if it succeeds.
func (c *checker) noteClone(args arguments) {
	if len(args.operands) == 0 || len(c.state.dirs) != 1 {
		return
	}
	to := args.operands[len(args.operands)-1]
	if len(args.operands) == 1 {
		to.text = strings.TrimSuffix(path.Base(to.text), ".git")
	}
	if to.exact() {
		c.cloned = c.resolveAll(to)[0]
	}
}

// inThrowawayClone reports whether git would act on a repository in a temporary
// folder, on an agent's side worktree, or on a clone that the script has just made.
func (c *checker) inThrowawayClone(global arguments) bool {
	if global.has("--git-dir --work-tree -c") || c.state.vars()["GIT_DIR"] != nil ||
		c.state.vars()["GIT_WORK_TREE"] != nil {
		return false
	}
	// As elsewhere, what is dangerous only if a cd failed is denied and not called harmful.
	return slices.ContainsFunc(c.state.dirs, func(dir folder) bool { return !dir.doubtful }) &&
		!slices.ContainsFunc(c.state.dirs, func(dir folder) bool { return !dir.doubtful && !c.isThrowaway(dir.path) })
}

func (c *checker) isThrowaway(dir string) bool {
	switch made := c.lookup(cloneKey(dir)); {
	case strings.Contains(dir, hole) || fspath.Within(c.place.Project, dir):
		return false
	case len(made) == 1 && made[0].exact():
		return true
	case c.inProject(dir):
		return path.Dir(dir)+"/" == c.place.Project+"/"+agentWorktrees
	}
	return c.isTemporary(dir) || dir != "/tmp" && c.granted([]string{"/tmp"}, spot{path: dir})
}

// onlyImages reports whether a disk tool is given an image file, and nothing that may be a device.
func (c *checker) onlyImages(args []value) bool {
	images := 0
	for _, arg := range args {
		if arg.hasHole() || arg.glob || strings.Contains(arg.text, "/dev/") {
			return false
		}
		for _, name := range c.resolveAll(arg) {
			if fspath.Within(name, "/dev") || strings.Contains(name, hole) {
				return false
			}
			isImage := hasWord(".img .raw .iso .qcow2 .bin .ext2 .ext3 .ext4 .fat .vfat .xfs .btrfs .swap",
				path.Ext(name)) ||
				c.files[name] != nil || c.isTemporary(name)
			if isImage && (c.inProject(name) || c.isTemporary(name) || fspath.Within(name, "/tmp")) {
				images++
			}
		}
	}
	return images > 0
}
