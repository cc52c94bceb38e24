package toolchain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// words returns the words of each line that has any, without comments.
func words(data []byte, comment string) [][]string {
	var lines [][]string
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, comment)
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, fields)
		}
	}
	return lines
}

func readOneLine(language string) func([]byte) (map[string]string, error) {
	return func(data []byte) (map[string]string, error) {
		for _, line := range words(data, "#") {
			if !strings.Contains(line[0], "=") { // nvm allows settings beside the version
				return map[string]string{language: line[0]}, nil
			}
		}
		return nil, nil
	}
}

// languageNamed returns the language that asdf or mise calls tool.
func languageNamed(tool string) string {
	tool = strings.TrimPrefix(tool, "core:")
	if i := slices.IndexFunc(languages, func(l language) bool { return l.alias == tool }); i >= 0 {
		return languages[i].name
	}
	return tool
}

func readToolVersions(data []byte) (map[string]string, error) {
	wishes := make(map[string]string)
	for _, line := range words(data, "#") {
		if len(line) > 1 {
			wishes[languageNamed(line[0])] = line[1]
		}
	}
	return wishes, nil
}

func readMise(data []byte) (map[string]string, error) {
	var file struct{ Tools map[string]any }
	if err := textfile.UnmarshalTOML(data, &file); err != nil {
		return nil, err
	}
	wishes := make(map[string]string)
	for tool, value := range file.Tools {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		if table, ok := value.(map[string]any); ok {
			value = table["version"]
		}
		wishes[languageNamed(tool)] = strings.TrimPrefix(fmt.Sprint(value), "prefix:")
	}
	return wishes, nil
}

func readRustToolchain(data []byte) (map[string]string, error) {
	if !strings.Contains(string(data), "[toolchain") { // the old form is the bare name
		return readOneLine("rust")(data)
	}
	var file struct{ Toolchain struct{ Channel string } }
	if err := textfile.UnmarshalTOML(data, &file); err != nil {
		return nil, err
	}
	return map[string]string{"rust": file.Toolchain.Channel}, nil
}

// readGoMod returns the least version that the go command would settle for.
func readGoMod(data []byte) (map[string]string, error) {
	var least version
	wishes := map[string]string{"go": ""}
	for _, line := range words(data, "//") {
		if len(line) != 2 || line[0] != "go" && line[0] != "toolchain" {
			continue
		}
		text := strings.TrimPrefix(line[1], "go")
		if v, _, ok := parseVersion(text); ok && v.compare(least) > 0 {
			least, wishes["go"] = v, ">="+text
		}
	}
	return wishes, nil
}

func readPackageJSON(data []byte) (map[string]string, error) {
	var file struct{ Volta, Engines any }
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	for _, section := range []any{file.Volta, file.Engines} {
		table, _ := section.(map[string]any) // old packages have a list here
		if text, ok := table["node"].(string); ok {
			return map[string]string{"node": text}, nil
		}
	}
	return map[string]string{"node": ""}, nil
}

func readPyproject(data []byte) (map[string]string, error) {
	var file struct {
		Project struct {
			RequiresPython string `toml:"requires-python"`
		}
		Tool struct {
			Poetry struct{ Dependencies map[string]any }
		}
	}
	if err := textfile.UnmarshalTOML(data, &file); err != nil {
		return nil, err
	}
	text := file.Project.RequiresPython
	if text == "" {
		text, _ = file.Tool.Poetry.Dependencies["python"].(string)
	}
	return map[string]string{"python": text}, nil
}
