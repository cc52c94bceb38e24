package egress

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// checkNoFetch refuses a request that has the provider call another host, which
// would carry data past a lock. It leaves the body to be read again.
func checkNoFetch(r *http.Request) error {
	raw, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	r.Body = io.NopCloser(bytes.NewReader(raw))
	if err == nil && (len(raw) == 0 || bytes.HasPrefix(raw, []byte("--"))) { // a form holds files, and no tools
		return nil
	}
	var body any
	if err == nil {
		body, err = decodeBody(raw, r.Header.Get("Content-Encoding"))
	}
	if err != nil {
		return refusal(fmt.Sprintf("the run is locked, and its request to the provider is not JSON of up to %d MiB",
			maxBody>>20))
	}
	if what := fetchIn(body); what != "" {
		return refusal("the run is locked, and the provider would call other hosts for its " + what)
	}
	return nil
}

// PeekJSON returns a request's JSON text, decompressed, and leaves the body to be read again.
func PeekJSON(r *http.Request) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(raw), r.Body))
	if err != nil {
		return nil, err
	}
	return decompress(raw, r.Header.Get("Content-Encoding"))
}

func decodeBody(raw []byte, encoding string) (body any, err error) {
	if raw, err = decompress(raw, encoding); err == nil {
		err = json.Unmarshal(raw, &body)
	}
	return body, err
}

func decompress(raw []byte, encoding string) (_ []byte, err error) {
	var text io.Reader = bytes.NewReader(raw)
	switch encoding {
	case "gzip":
		if text, err = gzip.NewReader(text); err != nil {
			return nil, err
		}
	case "zstd":
		decoder, err := zstd.NewReader(text, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBody))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		text = decoder
	}
	return io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(text), maxBody))
}

// fetchIn names the first part of a request that makes the provider fetch something.
func fetchIn(value any) string {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if what := fetchIn(item); what != "" {
				return what
			}
		}
	case map[string]any:
		if what := fetches(value); what != "" {
			return what
		}
		for key, item := range value {
			// A tool's schema and arguments are the user's data, which may have any shape.
			data := key == "input_schema" || key == "parameters" ||
				key == "input" && value["type"] == "tool_use" && value["model"] == nil
			if !data {
				if what := fetchIn(item); what != "" {
					return what
				}
			}
		}
	}
	return ""
}

// fetches judges one object of Anthropic's or OpenAI's protocols.
func fetches(object map[string]any) string {
	kind, _ := object["type"].(string)
	live, stated := object["external_web_access"]
	switch {
	case strings.HasPrefix(kind, "web_fetch_2"):
		return "web fetch tool"
	case kind == "mcp", kind == "url" && object["name"] != nil:
		return "MCP server"
	case live != false && (stated || kind == "web_search"), strings.HasPrefix(kind, "web_search_preview"):
		return "live web search"
	}
	for _, key := range []string{"url", "image_url", "file_url"} {
		address, isText := object[key].(string)
		// Other objects with a url are citations and search results.
		if isText && !strings.HasPrefix(address, "data:") && (key != "url" || kind == "url" || kind == "") {
			return "image or document"
		}
	}
	return ""
}
