package workspace

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// signCommits makes a signed twin of each commit that the run made on a branch, if the
// user signs theirs. It uses their own settings and key, which no sandbox has.
func (x *transaction) signCommits(a *arrival) error {
	isHistory := a.Ref == headRef || strings.HasPrefix(a.Ref, branchSpace) || strings.HasPrefix(a.Ref, tagSpace)
	if !isHistory || a.To == "" {
		return nil
	}
	if signs, err := a.git.ask("config", "--type=bool", "commit.gpgSign"); err != nil || signs != "true" {
		return err
	}
	known := a.checkout.start.tips()
	for ref, id := range a.checkout.end.Refs {
		if strings.HasPrefix(string(ref), remoteSpace) { // others have these as they are
			known = append(known, id)
		}
	}
	list, err := a.git.run(bytes.NewReader(revisions([]string{a.To}, known)),
		"rev-list", "--ignore-missing", "--reverse", "--topo-order", "--stdin", "--not", "--branches", "--remotes")
	if err != nil {
		return err
	}
	if x.log.Signed == nil {
		x.log.Signed = map[string]string{}
	}
	kept, err := a.git.present(slices.Collect(maps.Values(x.log.Signed)))
	if err != nil {
		return err
	}
	maps.DeleteFunc(x.log.Signed, func(_, twin string) bool { return !slices.Contains(kept, twin) })
	for id := range strings.FieldsSeq(list) {
		if x.log.Signed[id] != "" {
			continue
		}
		twin, err := x.signedTwin(a.git, id)
		if err != nil {
			return hint.Wrap(fmt.Errorf("cannot sign the commits of %q, so nothing was changed: %w", a.Name(), err),
				"see that git commit -S works here; airlock apply --no-commits applies only the files")
		}
		x.log.Signed[id] = twin
	}
	return x.retarget(a)
}

// signedTwin makes a commit again, signed, on the twins of its parents.
func (x *transaction) signedTwin(git homeGit, id string) (string, error) {
	raw, err := git.output(nil, maxTextSize, "cat-file", "commit", id)
	if err != nil {
		return "", err
	}
	headers, message, _ := strings.Cut(string(raw), "\n\n")
	args := []string{"commit-tree", "--gpg-sign"}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			args = append(args, value)
		case "parent":
			args = append(args, "-p", x.log.twin(value))
		case "encoding":
			args = append([]string{"-c", "i18n.commitEncoding=" + value}, args...)
		case "author", "committer":
			name, rest, _ := strings.Cut(value, " <")
			email, date, _ := strings.Cut(rest, "> ")
			prefix := "GIT_" + strings.ToUpper(key)
			git.env = append(git.env, prefix+"_NAME="+name, prefix+"_EMAIL="+email, prefix+"_DATE=@"+date)
		}
	}
	git.prompts = true
	return git.run(strings.NewReader(message), args...)
}

// retarget makes an annotated tag again if its commit has a twin.
func (x *transaction) retarget(a *arrival) error {
	if kind, err := a.git.ask("cat-file", "-t", a.To); err != nil || kind != "tag" {
		return err
	}
	raw, err := a.git.output(nil, maxTextSize, "cat-file", "tag", a.To)
	first, rest, _ := strings.Cut(string(raw), "\n")
	twin := x.log.Signed[strings.TrimPrefix(first, "object ")]
	if err != nil || twin == "" {
		return err
	}
	x.log.Signed[a.To], err = a.git.run(strings.NewReader("object "+twin+"\n"+rest), "mktag")
	return err
}
