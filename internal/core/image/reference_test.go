package image

import (
	"strings"
	"testing"
)

func TestReferences(t *testing.T) {
	t.Chdir("/")
	digest := "sha256:" + strings.Repeat("ab", 32)
	for text, want := range map[string]string{
		"python":                      dockerHub + "/library/python:latest",
		"python:3.13-slim":            dockerHub + "/library/python:3.13-slim",
		"team/app":                    dockerHub + "/team/app:latest",
		"index." + dockerHub + "/a":   dockerHub + "/library/a:latest",
		"app:v1.tar":                  dockerHub + "/library/app:v1.tar",
		"localhost/a":                 "localhost/a:latest",
		"[::1]:5000/a/b__c:V1":        "[::1]:5000/a/b__c:V1",
		"R.example.com/a:1@" + digest: "r.example.com/a@" + digest,
		"image.tar":                   "/image.tar",
		"out/image.tar.gz":            "/out/image.tar.gz",
		"./a@b:c":                     "/a@b:c",
	} {
		if ref, err := ParseReference(text); err != nil || ref.String() != want {
			t.Errorf("%s: got %s, %v; want %s", text, ref, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "lower-case", "Python": "lower-case", "a b": "lower-case", "r.example.com/../a": "lower-case", "a\n": "lower-case",
		"a:": "a tag is", "a:b?c": "a tag is", "a@sha256:ab": "a digest is", "a@": "a digest is",
		"https://r.example.com/a": "scheme", "a_b.example.com/a": "no host name",
	} {
		if _, err := ParseReference(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReference(f *testing.F) {
	f.Add("r.example.com:5000/a/b:c")
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseReference(text)
		if err != nil || len(text) > 400 {
			return
		}
		if again, err := ParseReference(ref.String()); err != nil || again != ref {
			t.Errorf("%q is %+v, and then %+v, %v", text, ref, again, err)
		}
	})
}
