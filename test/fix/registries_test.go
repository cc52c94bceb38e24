package fix_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/base/archive/archivetest"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/testenv"
)

// registries answer under the usual registries' names in the tests' own network.
type registries struct {
	authority *egress.Authority
	pages     sync.Map // from a host and a path to the content
}

func startRegistries(t *testing.T) *registries {
	t.Helper()
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	r := &registries{authority: authority}
	for _, host := range []string{"registry.npmjs.org", "registry.yarnpkg.com", "pypi.org"} {
		serve(tls.NewListener(testenv.Network(t).Listen(t, host, 443), authority.TLSConfig(host)), func(w http.ResponseWriter, request *http.Request) {
			page, ok := r.pages.Load(host + request.URL.Path)
			if !ok {
				http.NotFound(w, request)
				return
			}
			if bytes.HasPrefix(page.([]byte), []byte(`{"`)) && host == "pypi.org" {
				w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
			}
			_, _ = w.Write(page.([]byte))
		})
	}
	return r
}

// newUser returns a user who trusts the registries.
func (r *registries) newUser(t *testing.T) *testenv.User {
	t.Helper()
	u := testenv.NewUser(t)
	ca := u.Write("../ca.pem", string(r.authority.PEM()))
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "npm_config_cafile"} {
		u.Env = append(u.Env, name+"="+ca)
	}
	return u
}

func (r *registries) storeJSON(address string, value object) {
	data, _ := json.Marshal(value)
	r.pages.Store(address, data)
}

func wheel(t *testing.T, name, version, code string) []byte {
	t.Helper()
	info := name + "-" + version + ".dist-info/"
	return archivetest.Zip(t,
		name+".py", code,
		info+"METADATA", "Metadata-Version: 2.1\nName: "+name+"\nVersion: "+version+"\n",
		info+"WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info+"RECORD", "")
}

// publishToNpm publishes version 1.0.0 of a package.
func (r *registries) publishToNpm(t *testing.T, name, code string) {
	t.Helper()
	data := archivetest.Tgz(t, "package/package.json", fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name), "package/index.js", code)
	sum := sha512.Sum512(data)
	for _, host := range []string{"registry.npmjs.org", "registry.yarnpkg.com"} {
		file := fmt.Sprintf("%s/%s/-/%[2]s-1.0.0.tgz", host, name)
		r.pages.Store(file, data)
		r.storeJSON(host+"/"+name, object{
			"name": name, "dist-tags": object{"latest": "1.0.0"}, "time": object{"1.0.0": "2020-01-01T00:00:00Z"},
			"versions": object{"1.0.0": object{"name": name, "version": "1.0.0", "dist": object{
				"tarball": "https://" + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
			}}},
		})
	}
}

// publishToPyPI publishes a module's versions 1, 2 and so on.
func (r *registries) publishToPyPI(t *testing.T, name string, codes ...string) {
	t.Helper()
	var files []object
	var versions []string
	for i, code := range codes {
		version := fmt.Sprint(i + 1)
		file, data := name+"-"+version+"-py3-none-any.whl", wheel(t, name, version, code)
		r.pages.Store("pypi.org/files/"+file, data)
		entry := object{"filename": file, "url": "https://pypi.org/files/" + file, "size": len(data), "hashes": object{"sha256": fmt.Sprintf("%x", sha256.Sum256(data))}}
		files, versions = append(files, entry), append(versions, version)
	}
	r.storeJSON("pypi.org/simple/"+name+"/", object{"meta": object{"api-version": "1.1"}, "name": name, "files": files, "versions": versions})
}
