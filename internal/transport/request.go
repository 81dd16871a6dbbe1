package transport

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// defaultMaxBytes ends an endless body. The largest ordinary reply, a list of 10,000 schedules, is a tenth of it.
const defaultMaxBytes = 64 << 20

// Request is one call, however many attempts it takes.
type Request struct {
	Method string
	// Path is the segments below the base URL. Each is escaped, so a user's text stays one segment.
	Path   []string
	Query  url.Values
	Header http.Header
	// Body is JSON, or nil.
	Body []byte

	// Idempotent allows repeats after a lost connection, a timeout, 429, 502, 503 or 504, when the
	// server may already have acted. GET and OPTIONS need not set it.
	Idempotent bool
	// RetryIf picks further error replies to repeat the request after, idempotent or not.
	RetryIf func(*StatusError) bool
	// Untimed leaves the limit to the context, for a call that lasts as long as a run.
	Untimed bool
	// EventStream limits only the wait for the reply's headers, and never repeats once they came.
	EventStream bool
	// MaxBytes replaces the usual limit on the reply's size.
	MaxBytes int64
}

func (r Request) repeatable() bool {
	return r.Idempotent || r.Method == http.MethodGet || r.Method == http.MethodOptions
}

func (r Request) maxBytes() int64 {
	if r.MaxBytes > 0 {
		return r.MaxBytes
	}
	return defaultMaxBytes
}

func (c *Client) timeout(r Request) time.Duration {
	if r.Untimed {
		return 0
	}
	return c.config.Timeout
}

func (c *Client) build(ctx context.Context, r Request) (*retryablehttp.Request, error) {
	parts := []string{c.config.BaseURL.String()}
	for _, segment := range r.Path {
		// Servers and proxies resolve these, escaped or not, to another route.
		if segment == "" || segment == "." || segment == ".." {
			return nil, fmt.Errorf("%q cannot be used as a name or an id", segment)
		}
		parts = append(parts, url.PathEscape(segment))
	}
	target := strings.Join(parts, "/")
	if len(r.Query) > 0 {
		target += "?" + r.Query.Encode()
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, r.Method, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", c.config.UserAgent)
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
		if err := request.SetBody(r.Body); err != nil {
			return nil, err
		}
	}
	for name, values := range r.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	for name, value := range c.config.Headers {
		if strings.EqualFold(name, "Host") {
			request.Host = value
		}
		request.Header.Set(name, value)
	}
	return request, nil
}
