package grant

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/core/grant/gitwire"
)

const branchPrefix = "refs/heads/"

// A pushCheck finds what in one push needs a person.
type pushCheck struct {
	*gitService
	remote *gitwire.Remote
	// history is read only if a ref's name does not settle the matter.
	history func() (*gitwire.History, error)
	created func(ref string) bool
}

// judgePush lets through a push that only creates branches, or adds to those that the run created.
func (g *gitService) judgePush(r *request, spelt string) verdict {
	body, err := r.spool()
	if err == nil && r.Header.Get("Content-Encoding") != "" {
		err = errors.New("git does not compress a push")
	}
	var p *gitwire.Push
	var pack *bufio.Reader
	if err == nil {
		pack = bufio.NewReader(io.NewSectionReader(body, 0, body.Size()))
		p, err = gitwire.ReadPush(pack)
	}
	if err != nil {
		return verdict{deed: "cannot read the push: " + err.Error(), cure: "push less at once, with plain git",
			answer: answerGit}
	}
	if len(p.Updates) == 0 { // by which git tries the way before a large push
		return verdict{action: read}
	}
	remote, err := gitwire.ListRefs(func(method, path, contentType, body string) (io.ReadCloser, error) {
		return r.lookUp(method, spelt+"/"+path, contentType, body)
	})
	if err != nil {
		return verdict{deed: "cannot list the repository's branches: " + err.Error(), cure: "try again",
			answer: p.Reject}
	}

	repository, branches := r.lender.host+"/"+strings.ToLower(repositoryOf(spelt)),
		branchFile(r.lender.set.config.BranchFile())
	check := pushCheck{
		gitService: g, remote: remote,
		history: sync.OnceValues(func() (*gitwire.History, error) { return gitwire.ReadHistory(p, pack, remote) }),
		created: func(ref string) bool { return branches.has(repository + " " + ref) },
	}
	v := verdict{action: write, upload: body, answer: p.Reject}
	var grave, plain, created []string
	for _, u := range p.Updates {
		deed, harmless := check.describe(u)
		if deed += fmt.Sprintf(" (%.8s → %.8s)", u.Old, u.New); harmless {
			plain = append(plain, deed)
		} else {
			grave = append(grave, deed)
		}
		if remote.Refs[u.Ref] == "" && u.Old.IsZero() {
			created = append(created, repository+" "+u.Ref)
		}
	}
	for _, option := range p.Options { // with which GitLab merges
		grave = append(grave, fmt.Sprintf("has the option %q", option))
	}
	if len(grave) > 0 {
		v.action = ask
	}
	v.deed = fmt.Sprintf("a push to %s that %s", repository, strings.Join(slices.Concat(grave, plain), "; "))
	v.admitted = func() error { return branches.add(created) }
	return v
}

// describe says what an update does, and whether it may do so unasked.
func (c pushCheck) describe(u gitwire.Update) (deed string, harmless bool) {
	name, isBranch := strings.CutPrefix(u.Ref, branchPrefix)
	what := "the branch " + name
	if tag, isTag := strings.CutPrefix(u.Ref, "refs/tags/"); isTag {
		what = "the tag " + tag
	} else if !isBranch {
		what = "the ref " + u.Ref
	} else if c.isDefault(u.Ref) {
		what = "the default branch " + name
	}
	current := c.remote.Refs[u.Ref]
	fresh := current == "" && u.Old.IsZero()
	switch {
	case u.New.IsZero():
		return "deletes " + what, false
	case !isBranch && fresh:
		return "creates " + what, false
	case !isBranch:
		return "moves " + what, false
	}
	history, err := c.history()
	if err != nil {
		return fmt.Sprintf("may force %s or change its workflows, as %v", what, err), false
	}
	harmless = !c.isDefault(u.Ref)
	switch {
	case fresh:
		deed = "creates " + what
	case current != u.Old || !history.FastForwards(u):
		deed, harmless = "forces "+what, false
	case harmless && !c.created(u.Ref):
		deed, harmless = "adds to "+what+", which this run did not create", false
	default:
		deed = "adds to " + what
	}
	switch changed, err := history.Changed(u.New, c.workflows); {
	case err != nil:
		return fmt.Sprintf("%s and may change workflow files, as %v", deed, err), false
	case changed != "":
		return deed + " and changes the workflow files in " + changed, false
	}
	return deed, harmless
}

// isDefault errs towards yes where the server names no default: the first branch becomes it.
func (c pushCheck) isDefault(ref string) bool {
	if c.remote.Head != "" {
		return strings.EqualFold(ref, c.remote.Head)
	}
	return len(c.remote.Refs) == 0 || ref == branchPrefix+"main" || ref == branchPrefix+"master"
}

// A branchFile lists the branches that a run has created, one a line.
type branchFile string

func (b branchFile) has(branch string) bool {
	all, _ := os.ReadFile(string(b)) // without it, a person is asked
	return slices.Contains(strings.Split(string(all), "\n"), branch)
}

func (b branchFile) add(branches []string) error {
	if len(branches) == 0 {
		return nil
	}
	file, err := os.OpenFile(string(b), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("cannot remember the new branch: %w", err)
	}
	_, err = file.WriteString(strings.Join(branches, "\n") + "\n")
	return errors.Join(err, file.Close())
}
