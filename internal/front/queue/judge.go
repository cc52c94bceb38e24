package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/judge"
)

// A judgeJob has the parts "patch" and, if they were given, "checks" and "test_patch".
// Its tree is the project,
// without what a frozen tree leaves out.
type judgeJob struct {
	ChecksName     string `json:"checks_name"`
	Prefix         string `json:"prefix,omitempty"` // see [frozen.Tree.Prefix]
	NoPrepare      bool   `json:"no_prepare,omitempty"`
	TestsFromPatch bool   `json:"tests_from_patch,omitempty"`
}

// Judge is [judge.Run] on a worker. The request's tier and limits are not used.
func (s *Submitter) Judge(ctx context.Context, request judge.Request) (*judge.Result, error) {
	if len(request.Allow)+len(request.HostPorts) > 0 {
		return nil, hint.New("a job cannot open a worker's network",
			"leave out --allow and --host-port, or --remote")
	}
	selection, err := frozen.Select(ctx, frozen.Options{
		Dir: request.Dir, Hide: request.Hide, Withhold: [][]byte{request.Checks, request.Patch, request.TestPatch},
		KeepSecrets: request.KeepSecrets, OnStep: request.OnStep,
	})
	if err != nil {
		return nil, err
	}
	parts := map[string][]byte{"checks": request.Checks, "patch": request.Patch, "test_patch": request.TestPatch}
	maps.DeleteFunc(parts, func(_ string, data []byte) bool { return data == nil })
	p := payload{parts: parts, tree: selection.Root, leftOut: selection.LeftOut}
	j := &judgeJob{request.ChecksName, selection.Prefix, request.NoPrepare, request.TestsFromPatch}
	result, err := submit[judge.Result](ctx, s, job{Judge: j}, p, true)
	return &result, err
}

// markRepository marks top as a repository, and returns where the project lies in it.
func (j *judgeJob) markRepository(top string) (string, error) {
	if !filepath.IsLocal("./" + j.Prefix) {
		return "", fmt.Errorf("%q is not a folder of a repository", j.Prefix)
	}
	if err := os.MkdirAll(filepath.Join(top, ".git"), 0o755); err != nil {
		return "", err
	}
	return filepath.Join(top, j.Prefix), os.WriteFile(filepath.Join(top, ".git/HEAD"), nil, 0o644)
}

func (j *judgeJob) run(ctx context.Context, s jobEnv) (*judge.Result, error) {
	// A link in that place would have the judge look at another of the worker's folders.
	if info, err := os.Lstat(filepath.Join(s.dir, ".git")); err == nil && !info.IsDir() {
		return nil, errors.New("a job's tree may not hold .git")
	}
	return judge.Run(ctx, judge.Request{
		Dir: s.dir, Checks: s.parts["checks"], Patch: s.parts["patch"], ChecksName: j.ChecksName, Tier: s.tier,
		Limits:   s.choice.Limits,
		Evidence: judge.Evidence{TestPatch: s.parts["test_patch"], TestsFromPatch: j.TestsFromPatch},
		Setup:    judge.Setup{NoPrepare: j.NoPrepare, KeepSecrets: true}, // the submitter has seen to those
	})
}
