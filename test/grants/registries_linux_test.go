package grants_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// serveFiles serves a private registry.
func (w *world) serveFiles(host string, files map[string]string) {
	w.serve(host, 443, private(func(rw http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found && r.Method == http.MethodGet {
			rw.WriteHeader(http.StatusNotFound)
		}
		if strings.HasSuffix(r.URL.Path, "/") {
			rw.Header().Set("Content-Type", "text/html")
		}
		fmt.Fprint(rw, content)
	}))
}

func (w *world) use(programs ...string) {
	path := "/usr/bin:/bin"
	for _, program := range programs {
		path = filepath.Dir(testenv.Tool(w.t, program)) + ":" + path
	}
	w.Env = append(w.Env, "PATH="+path)
}

func zipOf(files ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for pair := range slices.Chunk(files, 2) {
		file, _ := archive.Create(pair[0]) // into memory
		fmt.Fprint(file, pair[1])
	}
	archive.Close()
	return data.String()
}

func TestNpmInstallsAndPublishesOnlyIfTheUserSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.use("node", "npm")
	const manifest = `{"name":"@acme/word","version":"1.0.0","dist":{"tarball":"https://npm.example/repo/word.tgz"}}`
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressed)
	if err := archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(archive, manifest)
	archive.Close()
	compressed.Close()
	w.serveFiles("npm.example", map[string]string{
		"/repo/@acme/word": `{"name":"@acme/word","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":` + manifest + `}}`,
		"/repo/word.tgz":   tarball.String(),
	})
	w.Env = append(w.Env, "MY_TOKEN="+token)
	w.Write(w.Home+"/.npmrc", "\ufeff; mine\r\n//localhost:4873/:_authToken=local\r\n"+
		"@acme:registry = https://npm.example/repo/\r\n//npm.example/repo/:_authToken=${MY_TOKEN}\r\n")
	w.Write("package.json", `{"name":"@acme/mine","version":"1.0.0"}`)
	const quiet = "export npm_config_update_notifier=false npm_config_audit=false npm_config_fetch_retries=0\n"

	want(t, w.inside("", quiet+"npm install --@acme:registry=https://npm.example/repo/ @acme/word"), "--grant npm ")
	out := w.works("--grant npm", quiet+`npm install @acme/word; ls node_modules/@acme; if npm publish; then exit 1; fi
		curl -sS https://npm.example/repo/-/npm/v1/tokens https://npm.example/other/word`)
	want(t, out, "word\n", "the grant npm only reads", "about the account", "log in")

	w.settings("[credential.npm]\nask = ['PUT /repo/**']\n")
	out = w.answering("--grant npm:npm.example", quiet+"head -c 1M /dev/urandom >big; npm publish", func(request held) {
		want(t, request.Summary, "an upload to npm.example/repo/@acme/mine")
		w.Must("airlock", "approve", request.ID)
	})
	want(t, out+strings.Join(w.requests(), "\n"), "+ @acme/mine@1.0.0", "PUT npm.example/repo/@acme%2fmine token")
}

func TestPipInstalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const wheel = "word-1.0-py3-none-any.whl"
	w.serveFiles("pypi.example", map[string]string{
		"/team/simple/word/": `<a href="../../files/` + wheel + `">` + wheel + `</a>`,
		"/team/files/" + wheel: zipOf("word.py", "print('a private word')", "word-1.0.dist-info/RECORD", "",
			"word-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: word\nVersion: 1.0\n",
			"word-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
	})
	const script = `python3 -m pip -q install --disable-pip-version-check --target lib word; python3 lib/word.py
		curl -sS -d a=b https://pypi.example/team/`
	for _, files := range [][2]string{
		{"index-url = https://me:" + url.QueryEscape(token) + "@pypi.example/team/simple", ""},
		{"index-url =\n  https://pypi.example/team/simple/",
			"# mine\nmachine a.example login a password b\nmachine pypi.example\n" +
				"login me\npassword " + token + "\ndefault login c password d\n"},
	} {
		w.Write(w.Home+"/.config/pip/pip.conf", "[global]\n"+files[0]+"\n")
		w.Write(w.Home+"/.netrc", files[1])
		want(t, w.works("--grant pypi", script), "a private word", "only reads")
	}
}

func TestGoGetsPrivateModules(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.use("go")
	w.newForge("go.example")
	w.serveFiles("proxy.example", map[string]string{
		"/go/corp.example/word/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/go/corp.example/word/@v/v1.0.0.mod":  "module corp.example/word\n",
		"/go/corp.example/word/@v/v1.0.0.zip":  zipOf("corp.example/word@v1.0.0/go.mod", "module corp.example/word\n"),
	})
	w.Write(w.Home+"/.netrc", "machine go.example login me password "+token+"\n")
	w.Write(w.Home+"/.config/go/env", "GOPRIVATE=go.example/acme/app\nGONOSUMDB=*.example\n"+
		"GOPROXY=https://me:"+url.QueryEscape(token)+"@proxy.example/go,direct\n")
	out := w.works("--grant go", `go mod download -json corp.example/word@v1.0.0 go.example/acme/app@v1.0.0
		git clone -q https://go.example/acme/app; cd app
		if git push origin HEAD:refs/heads/a || git fetch https://go.example/acme/secret; then exit 1; fi`)
	want(t, out, "word/@v/v1.0.0.zip", "app/@v/v1.0.0.zip", "--grant github:go.example/acme/app")
}
