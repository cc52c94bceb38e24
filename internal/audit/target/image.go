package target

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/image"
)

// interpreters run the program that follows them in a command, and are not it.
const interpreters = "node bun deno python python3 sh bash dash busybox env tini dumb-init"

// fetchImage pulls an image, and copies out the program that it starts.
func (t *Target) fetchImage(ctx context.Context, name string, o Options) error {
	ref, err := image.ParseReference(name)
	if err == nil && o.named && ref.Path != "" {
		err = errors.New("it names no image in a registry")
	} else if err == nil && o.named {
		err = checkPublic(ctx, (&url.URL{Host: ref.Registry}).Hostname())
	}
	if err != nil {
		return err
	}
	cache, err := image.UserCache()
	if err != nil {
		return err
	}
	pulled, err := cache.Pull(ctx, ref)
	if err != nil {
		return err
	}
	defer pulled.Close()
	t.Kind, t.Resolved, t.launch = "oci", strings.TrimPrefix(pulled.Digest, "sha256:"), launchOf(pulled, ref, o.launch)
	if len(t.launch.Argv) == 0 {
		return hint.Wrap(errors.New("it names no command, or was cached without it"),
			"run airlock images rm %s, and audit again", name)
	}
	u, err := t.newUnpacker()
	if err != nil {
		return err
	}
	defer u.close()
	root, err := os.OpenRoot(pulled.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	(&application{unpacker: u, image: root, budget: recon.NewBudget(), copied: map[string]bool{}}).copyOut()
	return u.err
}

func launchOf(pulled *image.Image, ref image.Reference, given *recon.Launch) *recon.Launch {
	launch := &recon.Launch{Image: ref.String(), Dir: path.Join("/", pulled.WorkingDir), Env: map[string]string{}}
	for _, entry := range pulled.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			launch.Env["PATH"] = list
		}
	}
	args := pulled.Cmd
	if given != nil {
		maps.Copy(launch.Env, given.Env)
		if len(given.Args) > 0 {
			args = given.Args
		}
	}
	launch.Argv = slices.Concat(pulled.Entrypoint, args)
	return launch
}

// An application is the part of an image that is neither system nor dependency.
type application struct {
	*unpacker
	image  *os.Root
	budget archive.Budget
	copied map[string]bool
}

var importOfMain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^from (\w+)`) })

// copyOut takes the working folder, each program that the command names, and the
// package that such a program belongs to.
func (a *application) copyOut() {
	launch := a.launch
	if dir := a.resolve(launch.Dir); strings.Trim(launch.Dir, "/") != "" && dir != "" {
		a.copy(dir)
	}
	words, interpreter := strings.Fields(strings.Join(launch.Argv, " ")), "" // also those of sh -c
	for i, word := range words {
		program := a.lookUp(word)
		switch {
		case i > 0 && words[i-1] == "-m":
			top, _, _ := strings.Cut(word, ".")
			launch.Program = cmp.Or(a.copyModule(interpreter, top), launch.Program)
		case program == "":
		case slices.Contains(strings.Fields(interpreters), strings.TrimRight(path.Base(word), ".0123456789")):
			interpreter = program
		default:
			file := a.resolve(program)
			launch.Program = file
			a.copy(file)
			if at := strings.LastIndex(file, "node_modules/"); at >= 0 {
				parts := strings.SplitAfter(file[at:], "/")
				a.copy(path.Clean(file[:at] + strings.Join(parts[:min(len(parts), 2+strings.Count(parts[1], "@"))],
					"")))
			} else if head, err := a.root.ReadFile(file); err == nil && len(head) < 1<<10 { // an installer's launcher
				for _, match := range importOfMain().FindAllSubmatch(head, -1) {
					a.copyModule(program, string(match[1]))
				}
			}
		}
	}
	if launch.Program == "" {
		a.report(finding.NotExamined, finding.High, ".", "the code that the image's command starts was not found")
	}
	a.report(finding.NotRead, finding.Low, ".", "the image's system and dependencies were not read")
}

// copyModule copies a Python module from the working folder, or from the
// installation that a program belongs to, and returns its path.
func (a *application) copyModule(program, name string) string {
	places, _ := fs.Glob(
		a.image.FS(),
		path.Join(".", path.Dir(program), "../lib/python*/*-packages"),
	) // none, if it is no pattern
	for _, place := range append([]string{a.launch.Dir}, places...) {
		if module := cmp.Or(a.resolve(path.Join(place, name)), a.resolve(path.Join(place, name+".py"))); module != "" {
			a.copy(module)
			return module
		}
	}
	return ""
}

// lookUp returns the path of the regular file that a command's word names, or "".
func (a *application) lookUp(word string) string {
	places := []string{a.launch.Dir}
	if path.IsAbs(word) {
		places = []string{"/"}
	} else if !strings.Contains(word, "/") {
		places = append(filepath.SplitList(cmp.Or(a.launch.Env["PATH"], "/usr/local/bin:/usr/bin:/bin")), a.launch.Dir)
	}
	for _, place := range places {
		if info, err := a.image.Lstat(a.resolve(path.Join(place, word))); err == nil && info.Mode().IsRegular() {
			return path.Join(place, word)
		}
	}
	return ""
}

// resolve follows a path's links as they lead inside the image, and is "" if it is not there.
func (a *application) resolve(name string) string {
	const mostLinks = 40 // as Linux
	done, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(done, rest[0])
		rest = rest[1:]
		info, err := a.image.Lstat("." + next)
		if err != nil || links > mostLinks {
			return ""
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		to, _ := a.image.Readlink("." + next) // it has just been seen
		if links, rest = links+1, append(strings.Split(to, "/"), rest...); path.IsAbs(to) {
			done = "/"
		}
	}
	return done[1:]
}

// copy takes a file, or a folder without the dependencies in it.
func (a *application) copy(top string) {
	a.stopped(top, fs.WalkDir(a.image.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != top && slices.Contains([]string{
			"node_modules", ".venv", "venv", "__pycache__",
		}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || a.copied[name]:
			return nil
		}
		f, err := a.image.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		member := archive.Member{Name: name}
		if member.Data, member.Err = a.budget.Read(f); errors.Is(member.Err, archive.ErrBudget) {
			return member.Err
		}
		a.copied[name] = true
		a.add(member)
		return nil
	}))
}
