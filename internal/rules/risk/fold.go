package risk

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns one spelling for all the paths that some file system takes for
// the same. It ignores case and Unicode composition (APFS, ext4's casefold),
// invisible characters (HFS+), and trailing dots, stream names and git's short
// name (NTFS, FAT). It errs on the side of calling two paths the same.
func Fold(name string) string {
	if !isASCII(name) {
		name = strings.Map(foldRune, norm.NFKD.String(name))
		name = strings.ReplaceAll(name, "ß", "ss")
	}
	name = strings.ToLower(name)
	if !strings.ContainsAny(name, `\:~ `) && !strings.Contains(name, "./") && !strings.HasSuffix(name, ".") {
		return name
	}
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	for i, part := range parts {
		stem, _, _ := strings.Cut(part, ":")
		if stem = strings.TrimRight(stem, ". "); stem != "" {
			parts[i] = stem
		}
		if stem == "git~1" {
			parts[i] = ".git"
		}
	}
	return strings.Join(parts, "/")
}

func foldRune(r rune) rune {
	if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return -1
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
