// Package chidori calls the API of `chidori serve`. It returns Go values and errors.
package chidori

import "terraform-provider-agentplane/internal/transport"

// Credentials are the server's bearer key, if it has one.
type Credentials struct {
	APIKey string
	// Source says where the key was set, for an error to name.
	Source string
}

// Client talks to one Chidori server.
type Client struct {
	http        *transport.Client
	credentials Credentials
}

// New sends nothing.
func New(config transport.Config, credentials Credentials) (*Client, error) {
	client, err := transport.New(config)
	if err != nil {
		return nil, err
	}
	client.Hide(credentials.APIKey)
	return &Client{http: client, credentials: credentials}, nil
}
