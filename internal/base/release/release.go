// Package release says which source a program was built from.
package release

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Set by scripts/release, which builds from an export that has no git folder.
var version, commit string

// A Build describes the running program.
type Build struct {
	Version string `json:"version"`
	// Commit is empty if the go command did not record one: with -buildvcs=false,
	// or after go install of a tag, which Version then names.
	Commit   string `json:"commit"`
	Modified bool   `json:"modified,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current describes this program.
func Current() Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return describe(info)
}

// Version is the version of [Current].
func Version() string { return Current().Version }

func describe(info *debug.BuildInfo) Build {
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return Build{
		Version:  cmp.Or(version, strings.Trim(info.Main.Version, "()"), "devel"),
		Commit:   cmp.Or(commit, settings["vcs.revision"], commitIn(info.Main.Version)),
		Modified: settings["vcs.modified"] == "true",
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

// commitIn returns the twelve hex digits that end a pseudo-version. Package
// x/mod/module does this too, but compiles a pattern at every start.
func commitIn(version string) string {
	parts := strings.Split(version, "-")
	if last := parts[len(parts)-1]; len(parts) >= 3 && len(last) == 12 && strings.Trim(last, "0123456789abcdef") == "" {
		return last
	}
	return ""
}

func (b Build) String() string {
	source := "commit " + cmp.Or(b.Commit, "not recorded")
	if b.Modified {
		source += " with changes"
	}
	return fmt.Sprintf("%s (%s, %s, %s)", b.Version, source, b.Go, b.Platform)
}
