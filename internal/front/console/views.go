package console

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

// A view is what has been read of one run, so that paging does not read it again.
type view struct {
	id      string
	index   *timeline.Index
	outline *timeline.Outline

	// comparing is held while diff is made or used.
	comparing sync.Mutex
	diff      *workspace.Diff
	digest    string
}

// A viewCache holds the views that were used last.
type viewCache struct {
	mu    sync.Mutex
	views []*view // the newest is last
}

func (c *viewCache) of(r *run.Run) *view {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := &view{id: r.ID, index: timeline.NewIndex(r.TimelinePath()), outline: timeline.NewOutline(r.TimelinePath())}
	if i := slices.IndexFunc(c.views, func(v *view) bool { return v.id == r.ID }); i >= 0 {
		v = c.views[i]
		c.views = slices.Delete(c.views, i, i+1)
	} else if len(c.views) == keptViews {
		c.views = slices.Delete(c.views, 0, 1)
	}
	c.views = append(c.views, v)
	return v
}

// compare brings v.diff up to date. If the caller names the digest of what a
// person reviewed, anything else is refused.
func (v *view) compare(
	ctx context.Context, list func(context.Context) (*workspace.Diff, error), reviewed string,
) error {
	diff, err := list(ctx)
	if err != nil {
		return err
	}
	v.diff, v.digest = diff, diff.Digest()
	if reviewed != "" && reviewed != v.digest {
		return hint.Wrap(refuse(http.StatusConflict, "the run's changes are no longer those that were listed"),
			"look at them again")
	}
	return nil
}
