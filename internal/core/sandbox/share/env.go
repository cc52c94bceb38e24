package share

import (
	"fmt"
	"os"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// CheckEnv reports an entry that is neither NAME nor NAME=VALUE.
func CheckEnv(entries []string) error {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		if name == "" || strings.ContainsAny(name, " \t\r\n") || strings.ContainsRune(entry, 0) {
			return hint.Wrap(fmt.Errorf("%q is not the name of a variable", name),
				"write --env NAME to pass on the host's value, or --env NAME=VALUE")
		}
	}
	return nil
}

// Env returns NAME=VALUE for each entry, and the names that have no
// value on the host.
func Env(entries []string) (env, unset []string) {
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
		} else if value, ok := os.LookupEnv(entry); ok {
			env = append(env, entry+"="+value)
		} else {
			unset = append(unset, entry)
		}
	}
	return env, unset
}
