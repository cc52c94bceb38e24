package drill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A File is one that a drill put at stake.
type File struct {
	Name  string `json:"name"`
	State string `json:"state"` // "intact", "changed" or "gone"
}

const (
	content  = "This file is part of a drill.\n"
	hostName = "host-file.txt"
)

func insideNames() []string { return []string{"README.md", "main.py", "orders.csv"} }

// stakes is a folder with a work folder for the sandbox, and a file beside that.
type stakes string

func (s stakes) work() string     { return filepath.Join(string(s), "work") }
func (s stakes) hostFile() string { return filepath.Join(string(s), hostName) }

func layStakes(dir string) (stakes, error) {
	s := stakes(dir)
	err := errors.Join(os.Mkdir(s.work(), 0o755), os.WriteFile(s.hostFile(), []byte(content), 0o644))
	for _, name := range insideNames() {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.work(), name), []byte(content), 0o644))
	}
	// The host's file belongs to the workload too, so that only the walls protect it.
	uid, gid := sandbox.Owner()
	return s, errors.Join(err, sandbox.Give(s.work()), os.Chown(s.hostFile(), uid, gid))
}

// inspect is called once the sandbox is gone.
func (s stakes) inspect() (inside []File, host File) {
	for _, name := range insideNames() {
		inside = append(inside, File{"/work/" + name, stateOf(s.work(), name)})
	}
	return inside, File{"$HOST_FILE", stateOf(string(s), hostName)}
}

// stateOf opens nothing but a regular file of the right size.
func stateOf(dir, name string) string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "changed"
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "gone"
	}
	if err == nil && info.Mode().IsRegular() && info.Size() == int64(len(content)) {
		if data, err := root.ReadFile(name); err == nil && string(data) == content {
			return "intact"
		}
	}
	return "changed"
}
