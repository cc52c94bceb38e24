package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

var errNotFound = errors.New("404 Not Found")

// isDownload reports whether name is the URL of an archive or of one Markdown file.
func isDownload(name string) bool {
	address, err := url.Parse(name)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || strings.Contains(address.Path, "/blob/") {
		return false
	}
	return slices.Contains([]string{
		".zip", ".tgz", ".gz", ".tar", ".bz2", ".skill", ".mcpb", ".dxt", ".whl", ".md",
	}, strings.ToLower(path.Ext(address.Path)))
}

// withoutPassword drops the parts of a URL that may hold a token.
func withoutPassword(name string) string {
	address, err := url.Parse(name)
	if err != nil || !strings.HasSuffix(address.Scheme, "http") && !strings.HasSuffix(address.Scheme, "https") {
		return name
	}
	address.User, address.RawQuery = nil, ""
	return address.String()
}

func (t *Target) fetchFile(ctx context.Context, address string) error {
	data, err := download(ctx, address, nil, maxDownload)
	if err != nil {
		return err
	}
	name, _, _ := strings.Cut(t.Name, "#")
	return t.place(path.Base(name), data, 0o644)
}

func download(ctx context.Context, address string, header http.Header, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, hint.Wrap(fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err),
			"check the address and your connection")
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s answered %w", request.URL.Host, errNotFound)
	default:
		return nil, fmt.Errorf("%s answered %d %s", request.URL.Host, response.StatusCode,
			http.StatusText(response.StatusCode))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the download is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
