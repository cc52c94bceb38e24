package gvisor_test

import (
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/conformance"
	"github.com/airlock/airlock/internal/core/sandbox/gvisor"
	"github.com/airlock/airlock/internal/testenv"
)

func TestConformance(t *testing.T) {
	testenv.Tool(t, "runsc")
	conformance.Run(t, conformance.Subject{Tier: gvisor.Tier{}})
}
