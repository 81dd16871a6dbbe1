// Package conductor calls the Conductor API and knows its quirks. It returns Go values and errors.
package conductor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"terraform-provider-agentplane/internal/transport"
)

// Client talks to one Conductor server for the length of one Terraform command.
type Client struct {
	http        *transport.Client
	credentials Credentials
	// belowRoot is set when the URL has a path besides /api.
	belowRoot bool

	// session guards the fields below, so that parallel calls share one probe and one mint.
	session *semaphore.Weighted
	probed  bool
	token   token
	// futileMints counts the mints since a request last got past authentication.
	futileMints atomic.Int32

	agents    sharedList[AgentSummary]
	schedules scheduleList
}

// New accepts a base URL with or without /api, and sends nothing.
func New(config transport.Config, credentials Credentials) (*Client, error) {
	root := *config.BaseURL
	root.Path, root.RawPath = strings.TrimSuffix(root.Path, "/api"), strings.TrimSuffix(root.RawPath, "/api")
	config.BaseURL = &root
	client, err := transport.New(config)
	if err != nil {
		return nil, err
	}
	client.Hide(credentials.Key, credentials.Secret, credentials.Token)
	return &Client{http: client, credentials: credentials, belowRoot: root.Path != "", session: semaphore.NewWeighted(1)}, nil
}

// HideLazily keeps values out of errors, even when the server echoes them. It asks for them at the first error.
func (c *Client) HideLazily(source func() []string) { c.http.HideLazily(source) }

// Redact masks every hidden value in a text that came from the server.
func (c *Client) Redact(text string) string { return c.http.Redact(text) }

// send makes an authenticated request for a path below /api.
func (c *Client) send(ctx context.Context, request transport.Request, read transport.Reader) error {
	request.Path = append([]string{"api"}, request.Path...)
	current, err := c.connect(ctx, token{})
	for renewals := 0; err == nil; renewals++ {
		if err = c.http.Send(ctx, current.sign(request), read); !isExpiredToken(err) {
			c.futileMints.Store(0)
			break
		}
		if renewals == maxFutileMints {
			break
		}
		// The server refuses an expired token before it acts, so any request may be sent again.
		refusal, refused := err, current
		if current, err = c.connect(ctx, refused); err == nil && current.serial == refused.serial {
			err = refusal
		}
	}
	return c.explain(err, current)
}

// connect returns the token to use: if possible, another than the one that the server has refused.
func (c *Client) connect(ctx context.Context, refused token) (token, error) {
	if err := c.session.Acquire(ctx, 1); err != nil {
		return token{}, err
	}
	defer c.session.Release(1)
	if !c.probed {
		if err := c.refuseChidori(ctx); err != nil {
			return token{}, err
		}
		c.probed = true
	}
	return c.currentToken(ctx, refused)
}

func get(path ...string) transport.Request {
	return transport.Request{Method: http.MethodGet, Path: path}
}

// explain adds the next step to errors whose cause lies in the provider's settings or the server's.
func (c *Client) explain(err error, used token) error {
	status, ok := errors.AsType[*transport.StatusError](err)
	switch {
	case !ok:
		return err
	case status.Status == http.StatusUnauthorized, status.Status == http.StatusForbidden:
		return fmt.Errorf("%w\n\n%s", err, c.authAdvice(used))
	case IsMissingRoute(err):
		return fmt.Errorf("%w\n\nThe server has no such route. Check the path in server_url, and that the server is Conductor 3.32 or "+
			"later with conductor.integrations.ai.enabled and conductor.scheduler.enabled set to true", err)
	}
	return err
}

// IsMissingRoute reports a feature that is off, an old server or a wrong base path.
func IsMissingRoute(err error) bool {
	return isNotFound(err, "No static resource")
}

// isNotFound reports a 404 in which Conductor itself says what is missing. A bare 404 proves nothing:
// a proxy or a wrong base path gives one too.
func isNotFound(err error, message string) bool {
	status, ok := transport.AsStatus(err, http.StatusNotFound)
	return ok && status.Says(message)
}
