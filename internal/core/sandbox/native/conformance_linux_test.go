package native_test

import (
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/conformance"
	"github.com/airlock/airlock/internal/core/sandbox/native"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, conformance.Subject{Tier: native.Tier{}})
}
