// Package chidoritest makes Chidori clients for tests.
package chidoritest

import (
	"testing"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/transport"
)

// Option adjusts a client.
type Option func(*transport.Config, *chidori.Credentials)

// Client returns a client for the server at a URL, which retries twice and at once.
func Client(tb testing.TB, url string, options ...Option) *chidori.Client {
	tb.Helper()
	base, err := transport.ParseBaseURL(url)
	if err != nil {
		tb.Fatal(err)
	}
	config := transport.Config{BaseURL: base, Timeout: time.Minute, MaxRetries: 2, RetryDelay: time.Millisecond}
	var credentials chidori.Credentials
	for _, option := range options {
		option(&config, &credentials)
	}
	client, err := chidori.New(config, credentials)
	if err != nil {
		tb.Fatal(err)
	}
	return client
}
