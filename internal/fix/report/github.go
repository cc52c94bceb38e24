package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

const apiHost = "api.github.com"

// IsURL reports whether a user meant an address and not a file.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://")
}

// apiAddress returns where the API has the issue whose page is at address.
func apiAddress(address string) (string, error) {
	page, err := url.Parse(address)
	if err == nil && strings.TrimPrefix(strings.ToLower(page.Host), "www.") == "github.com" {
		match := regexp.MustCompile(`^(/[\w-]+/[\w.-]+/issues/\d+)/?$`).FindStringSubmatch(page.Path)
		if match != nil && !strings.Contains(match[1], "/../") {
			return "https://" + apiHost + "/repos" + match[1], nil
		}
	}
	return "", hint.Wrap(fmt.Errorf("%.200q is not the address of a GitHub issue", address),
		"write it like https://github.com/OWNER/REPO/issues/12, or save the report as a file")
}

// Fetch returns the title and body of a GitHub issue, without its comments.
// GH_TOKEN or GITHUB_TOKEN, if set, goes to GitHub's API and nowhere else.
func Fetch(ctx context.Context, address string) ([]byte, error) {
	api, err := apiAddress(address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, api, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	if token := strings.TrimSpace(cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{Timeout: fetchTime, CheckRedirect: followMove}).Do(request)
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot fetch the issue: %w", err),
			"check the network, or save the report as a file")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, hint.Wrap(fmt.Errorf("cannot fetch the issue: GitHub answered %d", response.StatusCode),
			"%s", cure(response.StatusCode))
	}
	var issue struct{ Title, Body string }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(&issue); err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot read GitHub's answer: %w", err), "save the report as a file")
	}
	return []byte(issue.Title + "\n\n" + issue.Body), nil
}

// followMove follows an issue that was transferred.
func followMove(to *http.Request, via []*http.Request) error {
	if to.URL.Scheme != "https" || to.URL.Host != apiHost || len(via) > 3 {
		return errors.New("it is redirected away from GitHub's API, or in a circle")
	}
	return nil
}

func cure(status int) string {
	switch status {
	case http.StatusNotFound:
		return "check the address; a private repository needs GITHUB_TOKEN"
	case http.StatusGone:
		return "the issue was deleted"
	case http.StatusUnauthorized:
		return "renew GH_TOKEN or GITHUB_TOKEN, or unset them"
	case http.StatusForbidden, http.StatusTooManyRequests:
		return "GitHub limits requests; wait, or set GITHUB_TOKEN"
	}
	return "try again, or save the report as a file"
}
