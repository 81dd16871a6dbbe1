// Package testenv runs what the provider is tested against: real servers, real Terraform and OpenTofu, a scripted
// model, and a proxy that injects faults. Tests pass their *testing.T; programs get a [T] from [Main].
//
// Under go test -short, whatever needs more than Go skips the test. Otherwise a missing tool fails it.
package testenv

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
)

// T is the part of [testing.TB] that this package needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// Name returns a name that no other test uses, valid for an agent, a schedule or a model.
func Name(prefix string) string {
	return prefix + "_" + strings.ToLower(rand.Text()[:10])
}

// SkipIfShort skips a test that needs more than Go when it runs under -short.
func SkipIfShort(t T) {
	t.Helper()
	if test, ok := t.(testing.TB); ok && testing.Short() {
		test.Skip("needs more than Go")
	}
}

// Check ends the test or program if err is not nil.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
