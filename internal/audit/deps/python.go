package deps

import (
	"io/fs"
	"os"
	"path"
	"strings"
)

// StartupFiles returns the lines of code in the .pth files of a virtual environment,
// by a name for each file. Python runs them whenever it starts, so they are to a
// wheel what an install script is to other packages.
func StartupFiles(venv string) map[string]string {
	root, err := os.OpenRoot(venv)
	if err != nil {
		return nil // nothing was installed
	}
	defer root.Close()
	code := map[string]string{}
	names, _ := fs.Glob(root.FS(), "lib/python*/site-packages/*.pth") // the pattern is valid
	for _, name := range names {
		data, _ := readFile(root, name) // then Python cannot either
		for line := range strings.Lines(string(data)) {
			if !strings.HasPrefix(line, "import ") && !strings.HasPrefix(line, "import\t") {
				line = "\n"
			}
			code["site-packages/"+path.Base(name)] += line
		}
	}
	return code
}
