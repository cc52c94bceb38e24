package worker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/fix/frozen"
)

// answerFile is where an agent hands in its answer, at the root of the copy.
const answerFile = "airlock-answer.json"

// An Agent is a coding agent. It runs inside the sandbox, which reaches its
// provider and nothing else, and holds no key. A step is one request to the
// provider; tokens are not counted.
type Agent struct {
	name    string
	setup   agent.Setup
	budget  loop.Budget
	journal *loop.Journal
}

// NewAgent checks that the named agent can work on the project in dir.
func NewAgent(name, dir string, budget loop.Budget, journal *loop.Journal) (*Agent, error) {
	profile, err := agent.Find(name)
	if err != nil {
		return nil, err
	}
	if len(profile.Headless) == 0 {
		return nil, hint.Wrap(fmt.Errorf("the profile of %q does not say how it works alone", name),
			"set headless under [agent.%s] in the settings", name)
	}
	if _, err := exec.LookPath(profile.Command[0]); err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot find %q on PATH", profile.Command[0]),
			"install it. %s", profile.InstallHint)
	}
	project, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	setup, err := profile.Setup(agent.Request{
		Args: profile.Headless, Environ: os.Environ(), Home: session.Home(), Project: project.Dir, Dir: project.Dir,
		Locked: true,
	})
	for _, note := range setup.Notes {
		journal.Say(step.Note, "%s", note)
	}
	return &Agent{name, setup, budget.OrDefault(), journal}, err
}

// Name implements [Worker].
func (a *Agent) Name() string { return a.name }

// Programs lists what a tree's sandboxes must show beside what is on PATH.
func (a *Agent) Programs() []string {
	if filepath.IsAbs(a.setup.Argv[0]) {
		return a.setup.Argv[:1]
	}
	return nil
}

// Work implements [Worker]. An agent whose work is not accepted is started again, and told why.
func (a *Agent) Work(ctx context.Context, job Job) (end End, err error) {
	prompt := job.Instructions + "\n\n" + job.Prompt
	if job.Schema != "" {
		prompt += fmt.Sprintf("\n\nHand in your answer by writing it to %s at the project's root, as JSON that fits "+
			"this schema:\n%s", answerFile, job.Schema)
	}
	deadline := time.Now().Add(time.Duration(a.budget.Time))
	var objection string
	for round := range maxRounds {
		text := prompt
		if round > 0 {
			text += "\n\nThe project holds an earlier attempt, which was not accepted: " + objection
		}
		if err := a.attempt(ctx, job, text, time.Until(deadline), &end); err != nil || end.Cut != "" {
			return end, err
		}
		var answer []byte
		if job.Schema != "" {
			answer = job.Copy.ReadFile(answerFile, maxAnswerFile)
		}
		if objection, err = job.Review(ctx, answer); err != nil || objection == "" {
			return end, err
		}
	}
	end.Cut = fmt.Sprintf("%s's work was not accepted in %d attempts", a.name, maxRounds)
	return end, nil
}

func (a *Agent) attempt(ctx context.Context, job Job, prompt string, left time.Duration, end *End) error {
	if left < time.Millisecond {
		end.Cut = a.budget.OutOfTime()
		return nil
	}
	if err := a.journal.Begin(job.Stage, a.name, "is at work", prompt); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var requests atomic.Int64
	allowed := int64(a.budget.Steps - end.Steps)
	network := &egress.Config{
		Policy: egress.Policy{Locked: true, NoForward: true}, Providers: slices.Clone(a.setup.Providers),
		Notices: func(n egress.Notice) {
			said, _, _ := strings.Cut(n.Text, "\nhint: to let it through") // which a fix cannot
			a.journal.Say(step.Note, "%s", said)
		},
	}
	for i := range network.Providers {
		network.Providers[i].Admit = func(r *http.Request) error {
			if r.Method == http.MethodPost && requests.Add(1) > allowed { // the others ask for settings and lists
				stop()
				return errors.New(a.budget.OutOfSteps())
			}
			return nil
		}
	}
	out, err := job.Copy.Run(running, frozen.Job{
		Argv: a.setup.Argv, Env: append([]string{"SHELL=/bin/bash"}, a.setup.Env...), Files: a.setup.Files,
		Stdin:  prompt,
		Mounts: a.setup.Mounts, Network: network, Timeout: sandbox.Duration(left), Keep: maxClaim,
		Events: a.journal.Event,
	})
	end.Steps += int(min(requests.Load(), allowed))
	switch {
	case requests.Load() > allowed && ctx.Err() == nil && (err == nil || errors.Is(err, context.Canceled)):
		end.Cut = a.budget.OutOfSteps()
	case err != nil:
		return err
	case out.Hit == sandbox.Timeout:
		end.Cut = a.budget.OutOfTime()
	case out.Failure() != "":
		end.Cut = a.name + " " + out.Failure()
		if requests.Load() <= 1 { // it never got to work
			end.Failure = hint.Wrap(fmt.Errorf("%s", end.Cut), "see that it works in airlock run %s", a.name)
		}
	default:
		end.Claim = strings.TrimSpace(out.Stdout)
	}
	return nil
}
