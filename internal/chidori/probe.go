package chidori

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-agentplane/internal/transport"
)

// Connect proves that the base URL is a Chidori server's and that it takes the key, without running
// anything. Every call does it first; only the first one asks the server.
func (c *Client) Connect(ctx context.Context) error {
	if err := c.probing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.probing.Release(1)
	if !c.probed {
		c.verdict = c.probe(ctx)
		c.probed = !mayPass(c.verdict)
	}
	return c.verdict
}

func (c *Client) probe(ctx context.Context) error {
	// OPTIONS is the one method that never runs the agent, and only a real route answers it with Allow.
	var allowed string
	err := c.sendUnprobed(ctx, transport.Request{Method: http.MethodOptions, Path: []string{"sessions"}}, func(reply transport.Reply) error {
		allowed = strings.Join(reply.Header.Values("Allow"), ",")
		return transport.Discard(reply)
	})
	_, missing := transport.AsStatus(err, http.StatusNotFound)
	if err != nil && !missing {
		return err
	}
	if !strings.Contains(allowed, http.MethodPost) || !strings.Contains(allowed, http.MethodGet) {
		return fmt.Errorf("%s is not the root of a Chidori server: OPTIONS /sessions there does not allow GET and POST. "+
			"Nothing more was sent, because Chidori runs its agent on any path that it does not know.\n\n"+
			"Check server_url, which needs no path such as /api, and that any proxy before the server passes OPTIONS on", c.http.URL())
	}

	// /health would pass with a wrong key.
	var listed struct {
		Recipes []json.RawMessage `json:"recipes"`
	}
	return c.sendUnprobed(ctx, get("recipes"), expect(&listed, func() bool { return listed.Recipes != nil }))
}

// mayPass reports a failure that says nothing lasting about the server.
func mayPass(err error) bool {
	_, unreachable := errors.AsType[*transport.ConnectionError](err)
	status, refused := errors.AsType[*transport.StatusError](err)
	return unreachable || refused && status.Transient() || errors.Is(err, transport.ErrNotSent)
}

// expect decodes a reply and rejects it unless it is filled in, so that a proxy's {} is not read as "nothing there".
func expect[T any](value *T, filled func() bool) transport.Reader {
	return func(reply transport.Reply) error {
		if err := transport.JSON(value)(reply); err != nil {
			return err
		}
		if !filled() {
			return errors.New("it is JSON, but not what Chidori sends")
		}
		return nil
	}
}
