package credential

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/oauth2/google"

	"github.com/airlock/airlock/internal/base/textfile"
)

// margin is how long before its end a cloud's token is renewed.
const margin = 4 * time.Minute

// before returns until when a token with this end, if it has one, is used.
func before(end *time.Time) time.Time {
	if end == nil || end.IsZero() {
		return time.Now().Add(life)
	}
	return end.Add(-margin)
}

// fromOAuth asks a login server. Its error leaves out the answer, which may quote the request.
func fromOAuth(ask func(context.Context) (*oauth2.Token, error)) Source {
	return renewing(func() (Secret, time.Time, error) {
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: programTimeout})
		token, err := ask(ctx)
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			err = fmt.Errorf("the login server answers %d %.40s", refused.Response.StatusCode, refused.ErrorCode)
		}
		if err != nil {
			return Secret{}, time.Time{}, err
		}
		return Secret{Token: token.AccessToken}, before(&token.Expiry), nil
	})
}

// fromProgram asks a cloud's own program, which renews its token when that is due.
func (e Environ) fromProgram(argv ...string) Source {
	return renewing(func() (Secret, time.Time, error) {
		token, err := e.Output("", argv...)
		if err != nil {
			return Secret{}, time.Time{}, fmt.Errorf("%s yields no token: %w", argv[0], err)
		}
		return Secret{Token: token}, time.Now().Add(margin / 2), nil
	})
}

// Google yields access tokens for the user's application default credentials, and
// names the project that those are billed to, if they say.
func (e Environ) Google() (source Source, quotaProject string, err error) {
	named := e.Get("GOOGLE_APPLICATION_CREDENTIALS")
	folder := cmp.Or(e.Get("CLOUDSDK_CONFIG"), filepath.Join(e.Get("HOME"), ".config/gcloud"))
	data, err := textfile.Read(cmp.Or(named, filepath.Join(folder, "application_default_credentials.json")), maxFile)
	if errors.Is(err, fs.ErrNotExist) && named == "" { // as on Google's own machines
		return e.fromProgram("gcloud", "auth", "application-default", "print-access-token"), "", nil
	}
	var file struct {
		Type         google.CredentialsType `json:"type"`
		QuotaProject string                 `json:"quota_project_id"`
	}
	if err == nil && json.Unmarshal(data, &file) != nil {
		err = errors.New("the file with Google's login is not JSON")
	}
	return fromOAuth(func(ctx context.Context) (*oauth2.Token, error) {
		login, err := google.CredentialsFromJSONWithType(ctx, data, file.Type,
			"https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return nil, err
		}
		return login.TokenSource.Token()
	}), cmp.Or(e.Get("GOOGLE_CLOUD_QUOTA_PROJECT"), file.QuotaProject), err
}

// Azure yields access tokens for a resource, as the service principal in the variables or else as the az
// program's user.
func (e Environ) Azure(resource string) Source {
	if e.Get("AZURE_CLIENT_SECRET") == "" {
		return e.fromProgram("az", "account", "get-access-token", "--resource", resource, "--query", "accessToken",
			"--output", "tsv")
	}
	authority := strings.TrimPrefix(cmp.Or(e.Get("AZURE_AUTHORITY_HOST"), "login.microsoftonline.com"), "https://")
	return fromOAuth((&clientcredentials.Config{
		ClientID: e.Get("AZURE_CLIENT_ID"), ClientSecret: e.Get("AZURE_CLIENT_SECRET"),
		Scopes: []string{resource + "/.default"},
		TokenURL: "https://" + strings.TrimSuffix(authority,
			"/") + "/" + e.Get("AZURE_TENANT_ID") + "/oauth2/v2.0/token",
		AuthStyle: oauth2.AuthStyleInParams,
	}).Token)
}
