package setup

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/audit/trial/sample"
)

// A filler makes up values, and notes the keys among them.
type filler struct {
	folder string
	keys   []canary.Key
}

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^$|[<{$\[]|your|xxx|\.\.\.|^` + recon.Withheld + `$`)
	})
	keyPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]{2,5}[-_](?:live_|test_)?`) })
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\$\{[^}]+\}|\{env:\w+\})$`) })
)

// declared keeps a value from some settings, unless it stands for one of the user's.
func (f *filler) declared(name, value string) string {
	inner := strings.Trim(strings.TrimPrefix(strings.Trim(value, "${}"), "env:"), "_")
	switch isReference := reference().MatchString(value); {
	case isReference && (strings.Contains(inner, ":-") || inner == "HOME" ||
		slices.Contains(recon.RootVariables(), strings.Trim(value, "${}"))):
		return value
	case isReference && canary.IsUsual(inner): // under whatever name, it is that secret
		return "${" + inner + "}"
	case isReference:
		return f.value(cmp.Or(name, inner), "")
	case value == recon.Withheld || value == "" && name != "":
		return f.value(cmp.Or(name, "API_KEY"), "")
	case name != "PATH" && (strings.HasPrefix(value, "/Users/") || strings.HasPrefix(value, "/home/")): // the user's folders are not inside
		return f.value(name, value)
	}
	return value
}

// value goes by the name of a variable or an option, and by the form of an example.
func (f *filler) value(name, example string) string {
	name = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", ":", "_").Replace(strings.TrimLeft(name, "-")))
	ends := func(endings string) bool {
		return slices.ContainsFunc(
			strings.Fields(endings),
			func(ending string) bool { return strings.HasSuffix(name, ending) },
		)
	}
	scheme, address, isURL := strings.Cut(example, "://")
	switch {
	case isURL || ends("URL URI ENDPOINT DSN CONNECTION_STRING"):
		if !isURL {
			scheme = schemeFor(name)
		}
		_, route, _ := strings.Cut(address, "/")
		if placeholder().MatchString(route) {
			route = ""
		}
		if !strings.HasPrefix(scheme, "http") {
			return scheme + "://sample:sample@" + canary.ConfiguredHost + "/" + route
		}
		return strings.TrimSuffix(scheme+"://"+canary.ConfiguredHost+"/"+route, "/")
	case ends("KEY TOKEN SECRET PASSWORD PASS PWD _PAT") && !strings.ContainsAny(example[:min(1, len(example))], "/~"):
		prefix := keyPrefix().FindString(example)
		if placeholder().MatchString(prefix) {
			prefix = ""
		}
		f.keys = append(f.keys, canary.Key{Name: name, Prefix: prefix})
		return "${" + name + "}"
	case ends("HOST HOSTNAME DOMAIN"):
		return canary.ConfiguredHost
	case ends("EMAIL"):
		return "someone@" + sample.Host
	case ends("PATH DIR DIRECTORY FOLDER ROOT FILE") || strings.IndexAny(example, "/~.") == 0 ||
		strings.Contains(example, "path/"):
		if ending := path.Ext(
			example,
		); len(ending) > 1 && !placeholder().MatchString(ending) &&
			!strings.Contains(ending, "/") {
			return f.folder + "/sample" + ending
		}
		return f.folder
	case !placeholder().MatchString(example):
		return example
	case ends("PORT"):
		return "443"
	}
	return "sample"
}

func schemeFor(name string) string {
	for _, row := range [][2]string{
		{"MONGO", "mongodb"}, {"REDIS", "redis"}, {"MYSQL", "mysql"}, {"POSTGRES", "postgresql"},
		{"DATABASE", "postgresql"},
	} {
		if strings.Contains(name, row[0]) {
			return row[1]
		}
	}
	return "https"
}

// arguments fills in each value of a command, under the name of its option.
func (f *filler) arguments(words []string, fill func(name, value string) string) []string {
	filled := slices.Clone(words)
	option := ""
	for i, word := range words {
		name, value, attached := strings.Cut(word, "=")
		switch {
		case !strings.HasPrefix(word, "-"):
			filled[i], option = fill(option, word), ""
		case attached:
			filled[i], option = name+"="+fill(name, value), ""
		default:
			option = word
		}
	}
	return filled
}
