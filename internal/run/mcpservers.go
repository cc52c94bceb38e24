package run

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/agent/bridge"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/mcp"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// serverProviders returns the ways to the MCP servers whose secrets stay outside.
// A local one is started when it is first called, and ended by closeServers.
func (s *session) serverProviders() (providers []egress.Provider) {
	for _, server := range s.agent.Servers {
		provider := server.Provider
		provider.Admit = func(r *http.Request) error {
			s.recordServerCall(server.Name, r)
			return nil
		}
		if server.Local != nil {
			b := s.bridgeTo(server)
			s.servers = append(s.servers, b)
			provider.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.recordServerCall(server.Name, r)
				b.ServeHTTP(w, r)
			})
		}
		providers = append(providers, provider)
	}
	return providers
}

func (s *session) bridgeTo(server agent.Server) *bridge.Bridge {
	redactor := serverRedactor(server)
	return &bridge.Bridge{Mask: redactor.String, Run: func(ctx context.Context, in io.Reader, out io.Writer) error {
		err := s.runServer(ctx, server, redactor, sandbox.Command{Argv: server.Local.Argv, Stdin: in, Stdout: out})
		if ctx.Err() == nil {
			s.note("the MCP server %s has ended: %s", visible.Line(server.Name),
				visible.Line(redactor.String(err.Error())))
		}
		return err
	}}
}

// serverNames lists, for the receipt, the MCP servers whose secrets the run may use.
func (s *session) serverNames() (names []string) {
	for _, server := range s.agent.Servers {
		names = append(names, server.Name)
	}
	return names
}

func (s *session) closeServers() {
	for _, b := range s.servers {
		b.Close()
	}
}

// recordServerCall notes the use of a tool, which any process inside may make.
func (s *session) recordServerCall(server string, r *http.Request) {
	body, _ := egress.PeekJSON(r) // the server refuses what cannot be read
	messages, _ := mcp.Parse(body)
	for _, m := range messages {
		var params struct{ Name string }
		if m.Method == "tools/call" && json.Unmarshal(m.Params, &params) == nil {
			s.recorder()(timeline.Event{
				Time: time.Now(), Kind: timeline.Request, Host: "mcp:" + server, Path: m.Method + " " + params.Name,
			})
		}
	}
}

func serverRedactor(server agent.Server) *timeline.Redactor {
	redactor := new(timeline.Redactor)
	for _, value := range server.Local.Secrets {
		found := share.Secrets("", value)
		if len(found) == 0 && len(value) >= minServerSecret && !strings.HasPrefix(value, "/") {
			found = []string{value}
		}
		for _, secret := range found {
			redactor.Add("mcp", secret)
		}
	}
	return redactor
}

// runServer runs one in a sandbox with the run's network rules and mounts. It
// has neither the project nor the run's home or caches, where the agent could
// plant code for it. The error is never nil.
func (s *session) runServer(
	ctx context.Context, server agent.Server, redactor *timeline.Redactor, cmd sandbox.Command,
) error {
	shown, err := s.readOnly(server.Local.Shown)
	if err != nil {
		return err
	}
	machine := toolchain.Machine{
		Home: s.home, State: s.state, Private: append([]string{s.Root}, s.copied()...),
		Scripts: server.Local.Scripts, NoInstall: true,
	}
	// The state folder stands for a project that pins nothing.
	tools, err := live.Tools(ctx, s.tier, machine, s.state, s.state)
	if err != nil {
		return err
	}
	mounts, err := s.readOnly(s.mounts)
	if err != nil {
		return err
	}
	spec := live.Spec{
		Tier: s.tier,
		Walls: sandbox.Spec{
			Mounts: []sandbox.Mount{{Target: s.home, Access: sandbox.Scratch}},
			Home:   s.home, User: sandbox.HostAccount(), Limits: s.limits,
		},
		Tools: tools, Shown: slices.Concat(mounts, shown), Covers: s.covers(), Dir: server.Local.Dir,
		DefaultEnv: sandbox.HostAccount().Env(), Env: server.Local.Env,
	}
	if !s.offline {
		// Its process ids are another sandbox's, so only its traffic is recorded.
		spec.Egress = &egress.Config{Policy: s.policy, Events: func(e timeline.Event) {
			e.PID, e.PPID, e.Argv = 0, 0, []string{"mcp:" + server.Name}
			s.recorder()(redactor.Event(e))
		}}
		spec.Egress.NoForward = true
	}
	stderr := capped.Ends(maxServerError)
	cmd.Stderr = stderr
	result, err := spec.Run(ctx, cmd)
	if err != nil {
		return err
	}
	return fmt.Errorf("it exited with %d: %s", result.ExitCode, strings.TrimSpace(stderr.String()))
}
