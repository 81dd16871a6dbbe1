// Package chidori calls the API of `chidori serve`. It returns Go values and errors.
//
// Chidori runs its agent on every path that it does not know, so a wrong request spends money.
// Nothing is sent before the probe has shown that the base URL is right.
package chidori

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/sync/semaphore"

	"terraform-provider-agentplane/internal/transport"
)

// maxRequestBytes is the largest body that the server takes.
const maxRequestBytes = 2 << 20

// Credentials are the server's bearer key, if it has one.
type Credentials struct {
	APIKey string
	// Source says where the key was set, for an error to name.
	Source string
}

// Client talks to one Chidori server. It is safe for concurrent use.
type Client struct {
	http        *transport.Client
	credentials Credentials

	// probing guards the fields below, so that parallel calls share one probe.
	probing *semaphore.Weighted
	probed  bool
	verdict error
}

// New sends nothing.
func New(config transport.Config, credentials Credentials) (*Client, error) {
	client, err := transport.New(config)
	if err != nil {
		return nil, err
	}
	client.Hide(credentials.APIKey)
	return &Client{http: client, credentials: credentials, probing: semaphore.NewWeighted(1)}, nil
}

func (c *Client) send(ctx context.Context, request transport.Request, read transport.Reader) error {
	if err := c.Connect(ctx); err != nil {
		return err
	}
	return c.sendUnprobed(ctx, request, read)
}

func (c *Client) sendUnprobed(ctx context.Context, request transport.Request, read transport.Reader) error {
	if c.credentials.APIKey != "" {
		request.Header = http.Header{"Authorization": {"Bearer " + c.credentials.APIKey}}
	}
	return c.explain(c.http.Send(ctx, request, read))
}

func get(path ...string) transport.Request {
	return transport.Request{Method: http.MethodGet, Path: path}
}

// post makes a request that is repeated only when the server was too busy to begin on it.
func post[T any](body T, path ...string) (transport.Request, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return transport.Request{}, err
	}
	if encoded.Len() > maxRequestBytes {
		return transport.Request{}, fmt.Errorf("the request would be %d bytes, and Chidori takes at most %d MiB", encoded.Len(), maxRequestBytes>>20)
	}
	return transport.Request{Method: http.MethodPost, Path: path, Body: encoded.Bytes(), RetryIf: isBusy}, nil
}

// explain takes prompts out of an error reply, and adds the next step where the cause lies in the settings.
func (c *Client) explain(err error) error {
	status, ok := errors.AsType[*transport.StatusError](err)
	if !ok {
		return err
	}
	status.Message = WithoutArguments(status.Message)
	switch {
	case status.Status == http.StatusUnauthorized, status.Status == http.StatusForbidden:
		return fmt.Errorf("%w\n\n%s", err, c.authAdvice())
	case status.Status == http.StatusNotFound && status.Says("Session not found"):
		return ErrNoSession
	}
	return err
}

func (c *Client) authAdvice() string {
	switch {
	case c.http.SetsHeader("Authorization"):
		return "The server refused the Authorization header in the provider's headers, which wins over api_key"
	case c.credentials.APIKey == "":
		return "No key is set. Set api_key in the chidori block, or the environment variable CHIDORI_API_KEY"
	}
	return "The server refused the key from " + c.credentials.Source + ". It must be one of those in the server's CHIDORI_API_KEY"
}

// safe makes an error text from the server fit to show.
func (c *Client) safe(text string) string {
	return c.http.Redact(WithoutArguments(text))
}
