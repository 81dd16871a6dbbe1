package transport

import (
	"net/http"
	"testing"
	"time"
)

func TestBackoff(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		attempt    int
		retryAfter string
		want       time.Duration
	}{
		{0, "", 250 * time.Millisecond},
		{3, "", 2 * time.Second},
		{99, "", maxRetryDelay},
		{0, "7", 7 * time.Second},
		{3, "0", 0},
		{0, "86400", maxRetryAfter},
		{0, "9999999999", maxRetryAfter},
		{0, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), maxRetryAfter},
		{1, "soon", 500 * time.Millisecond},
	} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {test.retryAfter}}}
		for range 100 {
			if got := backoff(250*time.Millisecond, maxRetryDelay, test.attempt, response); got < test.want || got > test.want*5/4 {
				t.Fatalf("attempt %d with Retry-After %q waits %s, want %s and at most a quarter more", test.attempt, test.retryAfter, got, test.want)
			}
		}
	}
}
