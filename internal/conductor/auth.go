package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"terraform-provider-agentplane/internal/transport"
)

// tokenLifetime is the shortest time for which the official clients trust a token.
const tokenLifetime = 30 * time.Minute

// Credentials are a token, or a key and secret to mint one with, or nothing.
type Credentials struct {
	Key, Secret, Token string
	// Source says where they were set, for an error to name.
	Source string
}

func (c Credentials) advice() string {
	if c.Source == "" {
		return "No credentials were sent. Set auth_key and auth_secret in the conductor block, or CONDUCTOR_AUTH_KEY and CONDUCTOR_AUTH_SECRET."
	}
	return "The credentials came from " + c.Source + ". Check that they are current and allow this call."
}

// token is the outcome of one mint. Its value is empty on a server without authentication.
type token struct {
	value   string
	minted  bool
	renewAt time.Time
	// refusal is kept so that wrong credentials are tried once, not once per resource.
	refusal error
}

// currentToken mints only if nobody has replaced the expired token yet. The caller holds the session lock.
func (c *Client) currentToken(ctx context.Context, expired token) (token, error) {
	if c.credentials.Key == "" {
		return token{value: c.credentials.Token}, nil
	}
	if !c.token.renewAt.Equal(expired.renewAt) && time.Now().Before(c.token.renewAt) {
		return c.token, c.token.refusal
	}
	value, err := c.mint(ctx)
	if status, refused := errors.AsType[*transport.StatusError](err); err != nil && (!refused || status.Transient()) {
		return token{}, err
	}
	c.token = token{value: value, minted: value != "", renewAt: time.Now().Add(tokenLifetime), refusal: err}
	return c.token, err
}

func (c *Client) mint(ctx context.Context) (string, error) {
	body, err := json.Marshal(map[string]string{"keyId": c.credentials.Key, "keySecret": c.credentials.Secret})
	if err != nil {
		return "", err
	}
	var reply struct {
		Token string `json:"token"`
	}
	request := transport.Request{Method: http.MethodPost, Path: []string{"api", "token"}, Body: body, Idempotent: true}
	err = c.http.Send(ctx, request, transport.JSON(&reply))
	if _, noAuthentication := transport.AsStatus(err, http.StatusNotFound); noAuthentication {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("getting a token: %w", err)
	}
	c.http.Hide(reply.Token)
	return reply.Token, nil
}

func isExpiredToken(err error) bool {
	status, ok := errors.AsType[*transport.StatusError](err)
	if !ok || status.Status != http.StatusUnauthorized && status.Status != http.StatusForbidden {
		return false
	}
	var reply struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(status.Body, &reply) != nil {
		return status.Status == http.StatusUnauthorized
	}
	return reply.Error == "EXPIRED_TOKEN" || reply.Error == "INVALID_TOKEN"
}
