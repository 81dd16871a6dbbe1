package chidoritest

import (
	"strings"
	"testing"
)

// ExpectError ends the test unless there is an error that holds each of the texts.
func ExpectError(tb testing.TB, err error, texts ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("got no error, want one with %q", texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			tb.Fatalf("the error lacks %q:\n%v", text, err)
		}
	}
}
