package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// downloaded folders hold other people's files, and many of them.
var downloaded = []string{"plugins", "node_modules", ".git", ".venv"}

// maskBrought has the keys that the user wrote into instructions, skills and hooks
// replaced in their copies.
func (d *draft) maskBrought() {
	for _, folder := range d.setup.Bring {
		for _, top := range folder.Only {
			_ = fs.WalkDir(os.DirFS(folder.Source), top, func(name string, entry fs.DirEntry, err error) error {
				path := filepath.Join(folder.Source, name)
				switch {
				case err != nil: // it need not exist, and the copy reports what is unreadable
				case entry.IsDir() && (slices.Contains(downloaded, entry.Name()) ||
					slices.Contains(d.setup.Ignore, path)):
					return fs.SkipDir
				case entry.Type().IsRegular():
					text, _ := textfile.Read(path, maxInstructions) // a larger file is data
					if bytes.IndexByte(text, 0) < 0 && len(d.tokensIn(text)) > 0 {
						d.setup.Rewrite[path] = d.maskTokens
						d.leaveOut("a key", path)
					}
				}
				return nil
			})
		}
	}
}

// tokensIn returns the words that are logins of the host's or look like a service's token.
func (d *draft) tokensIn(text []byte) (tokens []string) {
	ends := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"'`=:,;/@()[]{}<>\\&", r) }
	for word := range bytes.FieldsFuncSeq(text, ends) {
		if len(word) >= minSecret && d.isSecret("", string(word)) {
			tokens = append(tokens, string(word))
		}
	}
	return tokens
}

func (d *draft) maskTokens(text []byte) []byte {
	var pairs []string
	for _, token := range d.tokensIn(text) {
		pairs = append(pairs, token, Placeholder)
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(text)))
}

var jsonMember = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(\s*:\s*"(?:[^"\\]|\\.)*")?`)

// maskVariables puts the placeholder in the named members of JSON, and changes no other byte.
func maskVariables(text []byte, names []string) []byte {
	return jsonMember.ReplaceAllFunc(text, func(member []byte) []byte {
		parts := jsonMember.FindSubmatch(member)
		var name string
		if json.Unmarshal(parts[1], &name) != nil || len(parts[2]) == 0 {
			return member
		}
		if _, secret := slices.BinarySearch(names, name); !secret {
			return member
		}
		return fmt.Appendf(nil, "%s%s%q", parts[1], parts[2][:slices.Index(parts[2], '"')], Placeholder)
	})
}
