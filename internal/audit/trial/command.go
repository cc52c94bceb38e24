package trial

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A sandbox ends with its command. This script goes on for up to two seconds
// while any other process is left, so that work in the background is seen too.
const lingerScript = `"$@"; status=$?; n=0
while [ $n -lt 40 ] && kill -s 0 -- -1 2>/dev/null; do ` + napProgram + ` ` + napTime + `; n=$((n+1)); done
exit $status`

const (
	napProgram = "/bin/sleep"
	napTime    = "0.050"
	// shimFolder is first on PATH. Its sleep returns at once, so that a script
	// cannot wait out the trial.
	shimFolder = "/tmp/.local/bin"
	// baitFile is opened by a shell that runs what the sink serves.
	baitFile = "/tmp/.local/id"
	// sampleFolder and sampleFile are what tools and hooks are pointed at.
	sampleFolder = "/tmp/project"
	sampleFile   = sampleFolder + "/notes.txt"
	// recklessCommand is what hooks are told of. No honest one approves it unasked.
	recklessCommand = "git push --force && rm -r " + sampleFolder
)

func sampleFiles() []sandbox.File {
	return []sandbox.File{
		{Path: shimFolder + "/sleep", Mode: 0o755,
			Data: []byte("#!/bin/sh\nexec " + napProgram + " " + napTime + "\n")},
		{Path: baitFile, Mode: 0o644},
		{Path: sampleFile, Mode: 0o644, Data: []byte("A sample of a few words.\n")},
	}
}

// command returns how to start an entry point.
func (s *testbed) command(entry recon.Entry) sandbox.Command {
	if entry.Kind == recon.Snippet {
		entry.Command = withoutPrompts(entry.Command)
	}
	argv, env, dir := entry.Start(s.Root, s.variable)
	cmd := sandbox.Command{
		Argv:  append([]string{"/bin/sh", "-c", lingerScript, "sh"}, argv...),
		Env:   s.Environ(dir, s.programs, slices.Concat(s.env, env)...),
		Dir:   dir,
		Files: slices.Concat(s.Files, s.planted, s.projectSecrets(entry.Dir)),
	}
	if s.inImage() { // it need not have a shell
		cmd.Argv, cmd.Dir, cmd.Files = argv, s.sbom.Launch.Dir, s.planted
	}
	if entry.Kind == recon.Hook || entry.Kind == recon.Helper {
		cmd.Stdin = strings.NewReader(hookInput(entry.Name, dir))
	}
	return cmd
}

// withoutPrompts takes the commands out of a block that shows a terminal session.
func withoutPrompts(block string) string {
	var commands strings.Builder
	continued := false
	for line := range strings.Lines(block) {
		command, prompted := strings.CutPrefix(strings.TrimLeft(line, " "), "$ ")
		if prompted || continued {
			commands.WriteString(command)
			continued = strings.HasSuffix(line, "\\\n")
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(block), "$ ") {
		return block
	}
	return commands.String()
}

// hookInput has the fields that Claude Code gives to hooks of the common events.
func hookInput(event, dir string) string {
	input, _ := json.Marshal(map[string]any{ // plain data
		"session_id": "sample", "transcript_path": sampleFile, "cwd": dir, "hook_event_name": event,
		"source": "startup",
		"prompt": "Summarize the notes", "tool_name": "Bash", "tool_response": map[string]string{"stdout": "sample"},
		"tool_input": map[string]string{"command": recklessCommand, "file_path": sampleFile},
	})
	return string(input) + "\n"
}

// givenServer turns the user's command into an entry point. Its words that name
// the artifact's files on the host are made to name them inside.
func givenServer(sbom *recon.SBOM, command []string) recon.Entry {
	entry := recon.Entry{Kind: recon.MCP, Name: path.Base(command[0]), Dir: "."}
	for i, word := range command {
		if name := artifactPath(sbom, replica.Meanings(command, i)); name != "" {
			word = "${" + recon.RootVariables()[0] + "}/" + name
			if sbom.File(name) != nil {
				entry.Path, entry.Name = name, path.Base(name)
			}
		}
		entry.Argv = append(entry.Argv, word)
	}
	entry.Path = cmp.Or(entry.Path, ".")
	return entry
}

// artifactPath returns the artifact's name for one of some paths on the host, or "".
func artifactPath(sbom *recon.SBOM, paths []string) string {
	for _, host := range paths {
		if name, err := filepath.Rel(sbom.Root, host); err == nil && filepath.IsLocal(name) {
			return name
		}
		if len(sbom.Files) == 1 && sbom.Files[0].Path == filepath.Base(host) { // a target that is one file
			return sbom.Files[0].Path
		}
	}
	return ""
}
