package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/fix/checks"
)

// A savedFix is a result, and where its files are.
type savedFix struct {
	*fix.Result
	PatchFile  string `json:"patch_file,omitempty"`
	ChecksFile string `json:"checks_file,omitempty"`
}

// saveFix writes the patch, and a model's checks beside it.
func saveFix(result *fix.Result, out string) (saved savedFix, err error) {
	saved.Result, out = result, cmp.Or(out, "airlock-fix-"+result.Run+".patch")
	if result.Patch != "" {
		saved.PatchFile, err = out, atomicfile.Write(out, []byte(result.Patch), 0o644)
	}
	if result.Checks != "" {
		stem := strings.TrimSuffix(strings.TrimSuffix(out, ".patch"), ".diff")
		saved.ChecksFile = stem + ".checks.toml"
		if _, err := os.Lstat(saved.ChecksFile); err == nil { // the user did not name it, and may have written it
			saved.ChecksFile = stem + "-" + result.Run + ".checks.toml"
		}
		err = errors.Join(err, atomicfile.Write(saved.ChecksFile, []byte(result.Checks), 0o644))
	}
	return saved, err
}

// keepUnjudged saves a patch, if there is one, whose judging broke off.
func keepUnjudged(sealed *fix.Result, out string) {
	if sealed == nil || sealed.Patch == "" {
		return
	}
	if saved, err := saveFix(sealed, out); err != nil {
		printError(err)
	} else {
		printError(hint.New("the patch was not judged, and is in "+visible.Line(saved.PatchFile),
			"airlock judge gives its verdict"))
	}
}

func printModelChecks(w io.Writer, c *checks.Checks) {
	fmt.Fprintln(w, paletteFor(w).bold("Model-written checks, now frozen:"))
	fmt.Fprintf(w, "  editable: %s\n", timeline.CommandLine(c.Editable))
	for _, each := range c.Cases {
		fmt.Fprintf(w, "  %s (must %s before)\n    $ %s\n", visible.Line(each.Name), each.Before,
			timeline.Shorten(timeline.CommandLine(each.Run), 2*stepWidth))
		for _, name := range slices.Sorted(maps.Keys(each.Files)) {
			fmt.Fprintf(w, "    with %s: %s\n", visible.Line(name),
				timeline.Shorten(visible.Line(each.Files[name]), 2*stepWidth))
		}
		fmt.Fprintf(w, "    prints %s and exits with %d\n",
			timeline.Shorten(fmt.Sprintf("%q", *each.Stdout), stepWidth), each.Exit)
	}
	for _, command := range c.Build {
		fmt.Fprintf(w, "  build: %s\n", timeline.CommandLine(command))
	}
	if len(c.MayChange) > 0 {
		fmt.Fprintf(w, "  old tests that may change: %s\n", timeline.CommandLine(c.MayChange))
	}
	if c.Suite != nil {
		fmt.Fprintf(w, "  suite: %s\n", timeline.CommandLine(c.Suite.Run))
	}
}

func printFix(w io.Writer, saved savedFix) {
	if saved.Claim != "" {
		fmt.Fprintf(w, "the fixer says: %s\n", indented(saved.Claim))
	}
	if saved.ChecksFile != "" {
		fmt.Fprintf(w, "checks: %s (model-written)\n", visible.Line(saved.ChecksFile))
	}
	if saved.PatchFile != "" {
		fmt.Fprintf(w, "patch: %s\n", visible.Line(saved.PatchFile))
	}
	printJudgement(w, &saved.Result.Result, saved.Outcome)
	if saved.Outcome == fix.Fixed {
		fmt.Fprintf(os.Stderr, "next: read it, then git apply %s, or airlock review %s\n",
			timeline.CommandLine([]string{saved.PatchFile}), saved.Run)
	}
}
