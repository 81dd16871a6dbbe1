package main

import (
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// The demo checks the outcome of each of its steps.
func TestAccDemoRunsToItsEnd(t *testing.T) {
	testenv.SkipIfShort(t)
	play(t)
}
