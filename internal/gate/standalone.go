package gate

import (
	"fmt"

	"github.com/airlock/airlock/internal/gate/bash"
	"github.com/airlock/airlock/internal/gate/python"
)

// ParseStandalone reads back what [Policy.TOML] wrote. It opens no file, so the
// text may come from anyone.
func ParseStandalone(name string, text []byte) (*Policy, error) {
	if len(text) > maxPolicy {
		return nil, fmt.Errorf("the policy %q is longer than %d bytes", name, maxPolicy)
	}
	file, err := parsePolicy(name, text)
	if err != nil {
		return nil, err
	}
	if file.Extends != extendsNothing {
		return nil, fmt.Errorf("the policy %q does not stand alone", name)
	}
	return newPolicy(name, bash.Rules{}.Extend(file.Bash), func() python.Rules {
		return python.Rules{}.Extend(file.Python)
	}), nil
}
