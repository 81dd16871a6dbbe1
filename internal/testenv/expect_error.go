package testenv

import "strings"

// ExpectError ends the test unless there is an error that holds each of the texts.
func ExpectError(t T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error lacks %q:\n%v", text, err)
		}
	}
}
