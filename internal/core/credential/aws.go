package credential

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// AWS yields the keys that the user's AWS tools would use, and renews them. They
// are what the shell command export prints, if there is one, or the variables', or the aws program's.
type AWS func() (aws.Credentials, error)

// AWS returns the user's login.
func (e Environ) AWS(export string) AWS {
	return renewing(func() (keys aws.Credentials, until time.Time, err error) {
		keys = aws.Credentials{
			AccessKeyID: e.Get("AWS_ACCESS_KEY_ID"), SecretAccessKey: e.Get("AWS_SECRET_ACCESS_KEY"),
			SessionToken: e.Get("AWS_SESSION_TOKEN"),
		}
		argv := []string{"aws", "configure", "export-credentials", "--format", "process"}
		if export != "" {
			argv = []string{"/bin/sh", "-c", export}
		} else if keys.HasKeys() && e.Get("AWS_PROFILE") == "" {
			return keys, until, nil
		}
		printed, err := e.Output("", argv...)
		if err != nil {
			return keys, until, fmt.Errorf("%s yields no AWS keys: %w", argv[0], err)
		}
		// aws sts nests what the others print at the top.
		type exported struct {
			AccessKeyID, SecretAccessKey, SessionToken string
			Expiration                                 *time.Time
		}
		var answer struct {
			exported
			Credentials *exported
		}
		answer.Credentials = &answer.exported
		if json.Unmarshal([]byte(printed), &answer) != nil || answer.SecretAccessKey == "" {
			return keys, until, errors.New(argv[0] + " printed no AWS keys as JSON")
		}
		keys = aws.Credentials{
			AccessKeyID: answer.AccessKeyID, SecretAccessKey: answer.SecretAccessKey, SessionToken: answer.SessionToken,
		}
		return keys, before(answer.Expiration), nil
	})
}

// Sign returns the headers that sign a request to one of AWS's services.
func (login AWS) Sign(ctx context.Context, service, region, method string, to *url.URL, body []byte) (http.Header,
	error) {
	keys, err := login()
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: method, URL: to, Host: to.Host, Header: http.Header{}}
	err = v4.NewSigner().SignHTTP(ctx, keys, request, fmt.Sprintf("%x", sha256.Sum256(body)), service, region,
		time.Now())
	return request.Header, err
}
