package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"terraform-provider-agentplane/internal/transport"
)

const (
	tokenHeader = "X-Authorization"
	// tokenLifetime is the shortest time for which the official clients trust a token.
	tokenLifetime = 30 * time.Minute
	// maxFutileMints keeps a server that refuses every token from being asked for a new one by every resource.
	maxFutileMints = 3
)

// Credentials are a token, or a key and secret to mint one with, or nothing.
type Credentials struct {
	Key, Secret, Token string
	// Source says where they were set, for an error to name.
	Source string
}

// token is the outcome of one mint, or the user's own token.
type token struct {
	// value is empty on a server without authentication.
	value string
	// serial counts the mints, and is zero if there was none.
	serial  int
	renewAt time.Time
	// refusal is kept so that wrong credentials are tried once, not once per resource.
	refusal error
}

func (t token) sign(request transport.Request) transport.Request {
	if t.value != "" {
		header := http.Header{tokenHeader: {t.value}}
		maps.Copy(header, request.Header)
		request.Header = header
	}
	return request
}

// currentToken mints only if nobody has replaced the refused token yet. The caller holds the session lock.
func (c *Client) currentToken(ctx context.Context, refused token) (token, error) {
	if c.credentials.Key == "" {
		return token{value: c.credentials.Token}, nil
	}
	renew := c.token.serial == refused.serial && c.futileMints.Load() < maxFutileMints
	if !renew && time.Now().Before(c.token.renewAt) {
		return c.token, c.token.refusal
	}
	value, err := c.mint(ctx)
	if status, answered := errors.AsType[*transport.StatusError](err); err != nil && (!answered || status.Transient()) {
		return token{}, err
	}
	c.futileMints.Add(1)
	c.token = token{value: value, serial: c.token.serial + 1, renewAt: time.Now().Add(tokenLifetime), refusal: err}
	return c.token, err
}

func (c *Client) mint(ctx context.Context) (string, error) {
	body, err := json.Marshal(map[string]string{"keyId": c.credentials.Key, "keySecret": c.credentials.Secret})
	if err != nil {
		return "", err
	}
	var minted struct {
		Token string `json:"token"`
	}
	err = c.http.Send(ctx, repeatablePost(body, "api", "token"), func(reply transport.Reply) error {
		if err := transport.JSON(&minted)(reply); err != nil || minted.Token != "" {
			return err
		}
		return errors.New("it holds no token")
	})
	if _, noAuthentication := transport.AsStatus(err, http.StatusNotFound); noAuthentication {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("getting a token: %w", err)
	}
	c.http.Hide(minted.Token)
	return minted.Token, nil
}

// authAdvice names the credentials that a refused request carried.
func (c *Client) authAdvice(used token) string {
	switch source := c.credentials.Source; {
	case c.http.SetsHeader(tokenHeader):
		return "The token came from " + tokenHeader + " in the provider's headers, which wins over other credentials. " +
			"Check that it is current and allows this call."
	case source == "":
		return "No credentials are set. Set auth_key and auth_secret in the conductor block, or CONDUCTOR_AUTH_KEY and " +
			"CONDUCTOR_AUTH_SECRET. If a gateway wants a key of its own, check the provider's headers."
	case used.serial > 0 && used.value == "" && used.refusal == nil:
		return "No token was sent, because POST /api/token answered 404 to the credentials from " + source + ". " +
			"Check the key, and that any gateway passes that route on."
	default:
		return "The credentials came from " + source + ". Check that they are current and allow this call."
	}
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
