package console

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

// withView calls use with the request's run, while it alone has the run's diff.
func (s *server) withView(r *http.Request, use func(*run.Run, *view) (any, error)) (any, error) {
	found, err := findRun(r)
	if err != nil {
		return nil, err
	}
	v := s.views.of(found)
	v.comparing.Lock()
	defer v.comparing.Unlock()
	return use(found, v)
}

type shownDiff struct {
	Run      string              `json:"run"`
	Digest   string              `json:"digest"`
	Files    []*workspace.Change `json:"files"`
	Ignored  []*workspace.Group  `json:"ignored"`
	Branches []*workspace.Branch `json:"branches"`
	Skipped  []workspace.Skip    `json:"skipped"`
	// Writers gives the process that last changed a file, by the file's path.
	Writers timeline.Writers `json:"writers"`
}

func (s *server) diff(r *http.Request) (any, error) {
	return s.withView(r, func(found *run.Run, v *view) (any, error) {
		if err := v.compare(r.Context(), found.Diff, ""); err != nil {
			return nil, err
		}
		d := v.diff
		shown := shownDiff{
			found.ID, v.digest, orEmpty(d.Files), orEmpty(d.Ignored), orEmpty(d.Branches), orEmpty(d.Skipped),
			timeline.Writers{},
		}
		if len(d.Files) == 0 {
			return shown, nil
		}
		writers := found.Writers()
		for _, change := range d.Files {
			if process, ok := writers.Of(change.Path); ok {
				shown.Writers[change.Path] = process.Brief()
			}
		}
		return shown, nil
	})
}

func (s *server) lines(r *http.Request) (any, error) {
	path, digest := r.URL.Query().Get("path"), r.URL.Query().Get("digest")
	return s.withView(r, func(found *run.Run, v *view) (any, error) {
		if digest == "" || digest != v.digest {
			if err := v.compare(r.Context(), found.Diff, digest); err != nil {
				return nil, err
			}
		}
		i := slices.IndexFunc(v.diff.Files, func(c *workspace.Change) bool { return c.Path == path })
		if i < 0 {
			return nil, refuse(http.StatusNotFound, "%.200q is %w", path, workspace.ErrNotChanged)
		}
		lines, err := v.diff.Files[i].Lines()
		if err != nil {
			return nil, refusal{err, http.StatusConflict} // a live run has changed it since
		}
		return struct {
			Lines []workspace.Line `json:"lines"`
			Total int              `json:"total"`
		}{window(lines, number(r, "offset"), pageOfLines), len(lines)}, nil
	})
}

func (s *server) runPatch(r *http.Request) (any, error) {
	return s.withView(r, func(found *run.Run, v *view) (any, error) {
		if err := v.compare(r.Context(), found.Diff, ""); err != nil {
			return nil, err
		}
		patch := &boundedPatch{run: found.Ref()}
		err := v.diff.WritePatch(patch, v.diff.Files)
		return downloadOf(found.ID+".patch", patch.kept.Bytes()), err
	})
}

// A boundedPatch holds a patch until all of it is known to be good.
type boundedPatch struct {
	run  string
	kept bytes.Buffer
}

func (b *boundedPatch) Write(p []byte) (int, error) {
	if b.kept.Len()+len(p) > maxPatch {
		return 0, hint.Wrap(refuse(http.StatusConflict, "the patch is longer than %d MiB", maxPatch>>20),
			"airlock diff %s writes it whole", b.run)
	}
	return b.kept.Write(p)
}
