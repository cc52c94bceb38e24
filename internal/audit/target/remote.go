package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/trial/sample"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/mcp"
)

// ResultsFolder holds what a remote server's tools answered, which no pin covers.
const ResultsFolder = "results"

// connect writes down all that a server at a URL gives a model to read, as the
// files that [recon.Origin.Remote] describes.
func (t *Target) connect(ctx context.Context, address string, o Options) error {
	if to, err := url.Parse(address); err != nil || to.Scheme != "http" && to.Scheme != "https" || to.Host == "" {
		return hint.New("it is not a web address", "write mcp:https://HOST/PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, maxRemoteTime)
	defer cancel()
	transport := &remoteTransport{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}, header: o.Header}
	if o.named {
		transport.Transport = publicTransport()
	}
	defer transport.CloseIdleConnections()
	session, err := mcp.Connect(ctx, address, &http.Client{
		Transport: transport,
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if first := before[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme ||
				len(before) > 3 {
				return http.ErrUseLastResponse // the user's headers are for the first host alone
			}
			return nil
		},
	})
	texts := map[string]string{}
	if err == nil {
		defer session.Close()
		err = t.readServer(ctx, session, texts, o.CallTools)
	}
	if err != nil {
		cause := err.Error()
		if _, query, _ := strings.Cut(address, "?"); query != "" { // it may hold a key
			cause = strings.ReplaceAll(cause, query, "")
		}
		return hint.Wrap(
			errors.New(cause),
			"check the address; if the server wants a login, give --header 'Authorization: Bearer TOKEN'",
		)
	}
	u, err := t.newUnpacker()
	if err != nil {
		return err
	}
	defer u.close()
	t.Kind = "mcp"
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		u.add(archive.Member{Name: name, Data: []byte(texts[name])})
	}
	t.report(
		finding.NotRead,
		finding.Low,
		"instructions.txt",
		"the server's code runs elsewhere; only what it says was read",
	)
	return u.err
}

func (t *Target) readServer(ctx context.Context, session *sdk.ClientSession, texts map[string]string, call bool) error {
	greeting := session.InitializeResult()
	texts["instructions.txt"] = greeting.Instructions
	if offers := greeting.Capabilities; offers != nil { // many declare them and have none
		if offers.Prompts != nil {
			prompts, _ := collect(session.Prompts(ctx, nil))
			texts["prompts.txt"] = textOf(prompts)
		}
		if offers.Resources != nil { // they come and go, like results
			resources, _ := collect(session.Resources(ctx, nil))
			texts[ResultsFolder+"/resources.md"] = textOf(resources)
		}
	}
	tools, err := collect(session.Tools(ctx, nil))
	if _, refused := errors.AsType[*jsonrpc.Error](
		err,
	); err != nil &&
		(!refused || greeting.Capabilities != nil && greeting.Capabilities.Tools != nil) {
		return err
	}
	for _, tool := range tools {
		texts["tools/"+fileOf(tool)] += definitionOf(tool)
	}
	if !call {
		return nil
	}
	for _, tool := range tools {
		arguments := sample.Maker{Folder: "/tmp/project", File: "/tmp/project/notes.txt"}.Arguments(tool.InputSchema)
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: arguments})
		if texts[ResultsFolder+"/"+fileOf(tool)] = textOf(result); err != nil {
			texts[ResultsFolder+"/"+fileOf(tool)] = err.Error()
		}
	}
	later, err := collect(session.Tools(ctx, nil))
	for _, tool := range later {
		if name := "tools/" + fileOf(tool); !strings.Contains(texts[name], definitionOf(tool)) {
			texts[name] += definitionOf(tool)
			t.report(finding.ToolChanged, finding.High, name, "is new or has changed since the tools were called")
		}
	}
	return err
}

func fileOf(tool *sdk.Tool) string { return fmt.Sprintf("%.200s.txt", url.QueryEscape(tool.Name)) }

// definitionOf ends with a digest, so that a pin of the text covers numbers and structure too.
func definitionOf(tool *sdk.Tool) string {
	data, _ := json.Marshal(tool) // it was decoded from JSON
	return tool.Name + "\n\n" + textOf(tool) + mcp.Digest(data) + "\n"
}

func textOf(decoded any) string {
	var value any
	data, _ := json.Marshal(decoded) // it was decoded from JSON
	_ = json.Unmarshal(data, &value)
	return mcp.Text(value)
}

func collect[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		if all = append(all, item); len(all) > maxRemoteItems {
			return all, fmt.Errorf("it lists more than %d items", maxRemoteItems)
		}
	}
	return all, nil
}
