package console

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// A jobList runs a console's jobs and remembers the last ones. Their receipts
// and runs outlast it; the rest is in memory.
type jobList struct {
	life context.Context
	most int

	mu      sync.Mutex
	jobs    []*job // oldest first
	active  int
	working sync.WaitGroup
}

// start runs work in the background, and returns a [started].
func (l *jobList) start(kind, title string, work func(context.Context, *job) (any, error)) (any, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.life.Err(); err != nil {
		return nil, err
	}
	if l.active >= l.most {
		return nil, hint.Wrap(refuse(http.StatusTooManyRequests, "%d jobs are running already", l.active),
			"wait for one, stop one, or raise airlock serve --jobs")
	}
	title, _, _ = strings.Cut(strings.TrimSpace(title), "\n")
	summary := jobSummary{
		ID: strings.ToLower(rand.Text()[:12]), Kind: kind,
		Title: fmt.Sprintf("%.*s", maxTitle, strings.TrimSpace(title)),
		State: running, Started: time.Now().UTC(), Revision: 1,
	}
	first := jobState{jobSummary: summary, Steps: []any{}}
	ctx, stop := context.WithCancel(l.life)
	j := &job{stop: stop, state: first, changed: make(chan struct{}), files: map[string][]byte{}}
	l.makeRoom()
	l.jobs, l.active = append(l.jobs, j), l.active+1
	l.working.Go(func() {
		defer stop()
		result, err := work(ctx, j)
		// Its place is free before anyone hears that it has ended.
		l.mu.Lock()
		defer l.mu.Unlock()
		l.active--
		j.finish(result, err, ctx.Err() != nil)
	})
	return started(first), nil
}

// makeRoom forgets the oldest ended jobs that are past [keptJobs] or [keptFiles].
func (l *jobList) makeRoom() {
	count, size := 1, 0
	for i := len(l.jobs) - 1; i >= 0; i-- {
		j := l.jobs[i]
		j.mu.Lock()
		count, size = count+1, size+j.size
		if j.state.State != running && (count > keptJobs || size > keptFiles) {
			l.jobs = slices.Delete(l.jobs, i, i+1)
		}
		j.mu.Unlock()
	}
}

// wait returns once every job has ended. The list's life must be over.
func (l *jobList) wait() {
	l.summaries() // lets a start that has the lock finish
	l.working.Wait()
}

// summaries lists the jobs, newest first.
func (l *jobList) summaries() []jobSummary {
	l.mu.Lock()
	defer l.mu.Unlock()
	summaries := []jobSummary{}
	for _, j := range slices.Backward(l.jobs) {
		state, _ := j.now()
		summaries = append(summaries, state.jobSummary)
	}
	return summaries
}

func (l *jobList) find(id string) (*job, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range l.jobs {
		if state, _ := j.now(); state.ID == id {
			return j, nil
		}
	}
	return nil, hint.Wrap(refuse(http.StatusNotFound, "there is no job %.80q", id),
		"a console remembers its last %d jobs until it stops; their receipts stay in the ledger", keptJobs)
}

func (s *server) listJobs(*http.Request) (any, error) {
	return map[string]any{"jobs": s.jobs.summaries()}, nil
}

func (s *server) getJob(r *http.Request) (any, error) {
	j, err := s.jobs.find(r.PathValue("job"))
	if err != nil {
		return nil, err
	}
	seen := number(r, "seen")
	state := j.await(r.Context(), func(state jobState) bool { return state.Revision > seen })
	state.Steps = window(state.Steps, number(r, "from"), maxSteps)
	return state, nil
}

func (s *server) stopJob(r *http.Request) (any, error) {
	j, err := s.jobs.find(r.PathValue("job"))
	if err != nil {
		return nil, err
	}
	j.stop()
	return j.await(r.Context(), func(jobState) bool { return false }), nil
}

func (s *server) jobFile(r *http.Request) (any, error) {
	j, err := s.jobs.find(r.PathValue("job"))
	if err != nil {
		return nil, err
	}
	name := r.URL.Query().Get("name")
	j.mu.Lock()
	defer j.mu.Unlock()
	content, ok := j.files[name]
	if !ok {
		return nil, hint.Wrap(refuse(http.StatusNotFound, "the job has no file %.200q", name),
			"a fix that has ended may have fix.patch and checks.toml, and a task has those that its result lists")
	}
	return downloadOf(path.Base(name), content), nil
}
