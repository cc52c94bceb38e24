package console

import (
	"embed"
	"net/http"
	"path"

	"github.com/airlock/airlock/internal/base/hint"
)

//go:embed web openapi.yaml
var assets embed.FS

// contentType is fixed here, since the host's own table may be wrong about JavaScript.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}

// serveAsset needs no token: these files are the same for everyone.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := "web" + r.URL.Path
	switch r.URL.Path {
	case "/":
		name = "web/index.html"
	case "/openapi.yaml":
		name = "openapi.yaml"
	}
	switch content, err := assets.ReadFile(name); {
	case err != nil:
		writeError(w, hint.Wrap(refuse(http.StatusNotFound, "there is nothing at %.200q", r.URL.Path), seeDescription))
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuseMethod(w, http.MethodGet)
	default:
		w.Header().Set("Content-Type", contentType(name))
		_, _ = w.Write(content) // the client may have gone
	}
}
