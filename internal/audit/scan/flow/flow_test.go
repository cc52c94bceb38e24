package flow

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/airlock/airlock/internal/audit/recon"
)

func namesIn[T any](rows []row[T]) (names []string) {
	for _, row := range rows {
		names = append(names, strings.Fields(row.names)...)
	}
	return names
}

// Byte-wise fuzzing seldom spells a name from the tables, so this test does.
func TestEveryKnownCallTakesAnyArguments(t *testing.T) {
	programs := append(namesIn(programRows()), "sh", "python3", "node", "pwsh", "$x", "./a.sh")
	words := []string{"''", "-", "--", "-c", "-e", "-m", "-d", "-C", "-o", "-exec", "-name", "{}", "@", "=", "a=", "cp", "config", "czf", "pip", "$x", `"$@"`, "~/.ssh", "/", "<(env)", "https://x.invalid", "a:b", "> a", ">&3", "< /dev/tcp/a/1", "<<< ''"}
	values := []string{"''", "[]", "[[]]", "{}", "1", "[1, 2]", "x", "'/'", "'%s{'", "'~/.ssh'", "'https://x.invalid'", "eval", "os.environ", "process.env", "open('a')", "socket.socket()", "Promise", "zipfile.ZipFile()"}
	rapid.Check(t, func(t *rapid.T) {
		some := func(of []string, most int, separator string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(of), 0, most).Draw(t, "words"), separator)
		}
		var shell, calls strings.Builder
		for range 20 {
			fmt.Fprintf(&shell, "%s %s\n", rapid.SampledFrom(programs).Draw(t, "program"), some(words, 4, " "))
			function := strings.NewReplacer("$", "", "import(", "f(").Replace(rapid.SampledFrom(namesIn(libraryRows())).Draw(t, "function") + "(")
			fmt.Fprintf(&calls, "x = %s%s)\n", function, some(values, 3, ", "))
			fmt.Fprintf(&calls, "x = (%s).%s(%s)\n", rapid.SampledFrom(values).Draw(t, "receiver"), rapid.SampledFrom(namesIn(methodRows())).Draw(t, "method"), some(values, 3, ", "))
		}
		sbom, _ := recon.FromTexts(map[string]string{"a.sh": shell.String(), "a.py": calls.String(), "a.js": calls.String()})
		var units []Unit
		for _, file := range sbom.Files {
			units = append(units, Unit{File: file, Language: file.Language, Setting: Scripted, Dir: "."})
		}
		for _, hit := range Analyze(context.Background(), sbom, units) {
			if sbom.File(hit.Path).Line(hit.Line) == "" {
				t.Fatalf("a finding cites no line: %+v", hit)
			}
		}
	})
}
