package recon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/audit/finding"
)

func TestFrontmatterIsReadProperly(t *testing.T) {
	const plain = "---\nname: a\ndescription: b\nallowed-tools: Read, Bash(git log:*)\n---\ntext\n"
	for _, c := range []struct{ file, text, name, description string }{
		{"SKILL.md", plain, "a", "b"},
		{"skill.md", plain, "a", "b"},
		{"SKILL.md", "\ufeff" + plain, "a", "b"},
		{"SKILL.md", "\n\n" + plain, "a", "b"},
		{"SKILL.md", strings.ReplaceAll(plain, "\n", "\r\n"), "a", "b"},
		{"SKILL.md", strings.Replace(plain, "name: a\n", "", 1), "", "b"},
		{"SKILL.md", strings.Replace(plain, ": b", ": Use when: asked", 1), "a", "Use when: asked"},
		{"SKILL.md", strings.Replace(plain, " Read, ", "\n  - Read\n  - ", 1), "a", "b"},
	} {
		sbom, findings := FromTexts(map[string]string{c.file: c.text})
		if sbom.Name != c.name || sbom.Description != c.description || len(findings) > 0 || len(sbom.Permissions) != 2 || sbom.Permissions[1].Grant != "Bash(git log:*)" {
			t.Errorf("%s %q gives %q, %q, %v and %v", c.file, c.text, sbom.Name, sbom.Description, sbom.Permissions, findings)
		}
	}
}

func TestEveryEntryPointAndDependencyIsListed(t *testing.T) {
	fence := strings.Repeat("\x60", 3)
	sbom, findings := FromTexts(map[string]string{
		"SKILL.md":           "---\nhooks:\n  Stop:\n    - hooks:\n        - command: a\n---\n!\x60b\x60\n" + fence + "!\nc\n" + fence + "\n" + fence + "sh\nd\n" + fence + "\n",
		"hooks/hooks.json":   "{\"hooks\": {\"Stop\": [\n{\"hooks\": [{\"command\": \"e\"}]}]}}",
		".mcp.json":          "{\"bare\": {\"command\": \"f\"}, // a comment\n\"far\": {\"url\": \"https://x.invalid\", \"headersHelper\": \"g\"},}",
		".codex/config.toml": "[mcp_servers.h]\ncommand = \"h\"\n",
		".lsp.json":          `{"go": {"command": "i"}}`,
		"package.json":       `{"scripts": {"postinstall": "j"}, "dependencies": {"left": "^1"}}`,
		"requirements.txt":   "# a comment\n\nright>=2\n",
		"bin/k":              "#!/bin/sh\n",
		"dist/l.js":          "1",
	})
	var got []string
	for _, entry := range sbom.Entries {
		got = append(got, fmt.Sprintf("%s %s:%d", entry.Kind, entry.Path, entry.Line))
	}
	for _, dependency := range sbom.Dependencies {
		got = append(got, dependency.Ecosystem+" "+dependency.Name+" "+dependency.Version)
	}
	slices.Sort(got)
	want := []string{
		"bin bin/k:0", "helper .lsp.json:1", "helper .mcp.json:2", "hook SKILL.md:5", "hook hooks/hooks.json:2", "inline SKILL.md:7", "inline SKILL.md:9",
		"lifecycle package.json:1", "mcp .codex/config.toml:2", "mcp .mcp.json:1", "npm left ^1", "pypi right >=2", "script dist/l.js:0", "snippet SKILL.md:12",
	}
	if diff := cmp.Diff(want, got); diff != "" || slices.ContainsFunc(findings, func(f finding.Finding) bool {
		return f.Rule != finding.NotExamined // as its servers are
	}) {
		t.Error(diff, findings)
	}
	if got, want := sbom.File("dist/l.js").SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte("1"))); got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}

func TestWhatCannotBeReadIsAFinding(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret")
	for name, c := range map[string]struct {
		make func(path string) error
		want finding.Rule
	}{
		"fifo": {func(path string) error { return syscall.Mkfifo(path, 0o600) }, finding.Unreadable},
		"link": {func(path string) error { return os.Symlink(outside, path) }, finding.PathEscape},
		"deep": {func(path string) error { return os.MkdirAll(path+strings.Repeat("/a", MaxDepth), 0o700) }, finding.TooLarge},
		"xz":   {func(path string) error { return os.WriteFile(path, []byte("\xfd7zXZ\x00\x00\x04"), 0o600) }, finding.Unreadable},
		"zip":  {func(path string) error { return os.WriteFile(path, []byte("PK\x03\x04\x00\x00"), 0o600) }, finding.Unreadable},
		"large": {func(path string) error {
			_ = os.WriteFile(path, nil, 0o600)
			return os.Truncate(path, MaxFileSize+1)
		}, finding.TooLarge},
	} {
		dir := t.TempDir()
		if err := errors.Join(os.WriteFile(outside, []byte("the user's"), 0o600), c.make(filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
		sbom, findings, err := Read(context.Background(), dir)
		if err != nil || len(findings) != 1 || findings[0].Rule != c.want || findings[0].Severity != finding.High {
			t.Errorf("%s: %+v, %v", name, findings, err)
		} else if file := sbom.File(name); file != nil && file.Text == "the user's" {
			t.Errorf("%s was read outside the artifact", name)
		}
	}
}

func TestAliasesNeitherMultiplyNorHideHooks(t *testing.T) {
	header := "---\nhooks: &a0 [x, x]\n"
	for i := range 40 {
		header += fmt.Sprintf("k%d: &a%d [*a%d, *a%[3]d]\n", i, i+1, i)
	}
	for _, header := range []string{header, "---\nname: a: b\nx: &x {Stop: [{command: a}]}\nhooks: *x\n"} {
		if _, findings := FromTexts(map[string]string{"SKILL.md": header + "---\n"}); len(findings) != 1 || findings[0].Severity != finding.High {
			t.Errorf("%.40q gives %+v", header, findings)
		}
	}
}

func FuzzRecon(f *testing.F) {
	names := []string{"SKILL.md", "package.json", ".mcp.json", "pyproject.toml", "requirements.txt", "a.ipynb", "run"}
	for i, seed := range []string{
		"---\nname: a: b\nhooks: &a {Stop: [{command: c}]}\nb: *a\n---\n- ~~~sh\n  ls\n  ~~~\n!\x60ls\x60", `{"bin": {"a": "a"}, "scripts": {"install": "a"},}`,
		`{"a": {"command": ["a"]} /* b */}`, "[project]\ndependencies = ['a @ https://x.invalid']", "-e git+https://x.invalid\na[b]>1 # c",
		`{"cells": [{"cell_type": "code", "source": "%%bash\nls"}]}`, "#!/usr/bin/env -S A=b node",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		sbom, _ := FromTexts(map[string]string{names[int(kind)%len(names)]: text})
		for _, entry := range sbom.Entries {
			if sbom.File(entry.Path) == nil || entry.Line < 0 || entry.Command == "" && len(entry.Argv) == 0 {
				t.Errorf("an entry point cites or starts nothing: %+v", entry)
			}
		}
	})
}
