package broker

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/broker/upstream"
)

// inherited are the variables that a local server gets of the broker's own.
var inherited = []string{"HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "USER"}

// A server is a [ToolServer] with its keys read.
type server struct {
	ToolServer
	name     string
	endpoint upstream.Endpoint
	client   *upstream.Client         // set when the policy is installed
	rates    map[string]*rate.Limiter // by agent
	schemas  sync.Map                 // digest of a pinned tool → *schema.JSON
}

func loadServer(name string, config ToolServer) (*server, error) {
	s := &server{ToolServer: config, name: name, rates: map[string]*rate.Limiter{}}
	for _, agent := range s.From {
		s.rates[agent] = rate.NewLimiter(rate.Limit(s.Rate), int(s.Burst))
	}
	if s.URL != "" {
		return s, s.loadRemote()
	}
	return s, s.loadLocal()
}

func (s *server) loadRemote() error {
	s.endpoint.URL = s.URL
	if s.TokenFile == "" {
		return nil
	}
	token, err := s.readKey(s.TokenFile)
	s.endpoint.Header = http.Header{}
	if s.TokenHeader != "" {
		s.endpoint.Header.Set(s.TokenHeader, token)
	} else {
		s.endpoint.Header.Set("Authorization", "Bearer "+token)
	}
	return err
}

func (s *server) loadLocal() error {
	program := s.Command[0]
	if strings.Contains(program, "/") {
		program = s.path(program)
	}
	program, err := exec.LookPath(program)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return hint.Wrap(err, `install it, or give its path; each word of a command is an item, as in ["npx", "name"]`)
	}
	e := &s.endpoint
	e.Command, e.Dir = append([]string{program}, s.Command[1:]...), s.dir
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			e.Env = append(e.Env, name+"="+value)
		}
	}
	for _, name := range sortedKeys(s.Env) {
		e.Env = append(e.Env, name+"="+s.Env[name])
	}
	for _, name := range sortedKeys(s.EnvFiles) {
		key, err := s.readKey(s.EnvFiles[name])
		if err != nil {
			return err
		}
		e.Env = append(e.Env, name+"="+key)
	}
	return nil
}

func (s *server) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return s.dir + string(filepath.Separator) + name // not cleaned, so that ./server stays a path
}

func (s *server) readKey(file string) (string, error) {
	text, err := textfile.Read(s.path(file), maxServerKeyBytes)
	if err != nil {
		return "", fmt.Errorf("cannot read its key: %w", err)
	}
	key := strings.TrimSpace(string(text))
	if key == "" {
		return "", hint.Wrap(fmt.Errorf("%s is empty", file), "put the server's key in it")
	}
	s.endpoint.Secrets = append(s.endpoint.Secrets, key)
	return key, nil
}

// labelHolder is the server's name among the holders of labels, which no agent can have.
func (s *server) labelHolder() string { return "server:" + s.name }

// schemaOf returns a tool's input schema with the config's rules.
func (s *server) schemaOf(tool upstream.Tool, rules []schema.Rule) (*schema.JSON, error) {
	if known, ok := s.schemas.Load(tool.Digest); ok {
		return known.(*schema.JSON), nil
	}
	text, err := json.Marshal(tool.InputSchema)
	if err != nil {
		return nil, err
	}
	compiled, err := schema.CompileJSON(tool.Name, text, rules, toolCaps())
	if err == nil {
		s.schemas.Store(tool.Digest, compiled)
	}
	return compiled, err
}

// connectServers gives p's servers their clients. One whose endpoint is
// unchanged keeps running. It returns the clients that p has no use for.
func (b *Broker) connectServers(p *policy) (unused []*upstream.Client) {
	if old := b.policy.Load(); old != nil {
		for name, s := range old.servers {
			if next := p.servers[name]; next != nil && reflect.DeepEqual(next.endpoint, s.endpoint) {
				next.client = s.client
			} else {
				unused = append(unused, s.client)
			}
		}
	}
	for _, s := range p.servers {
		if s.client == nil {
			s.client = upstream.New(s.endpoint)
		}
	}
	return unused
}
