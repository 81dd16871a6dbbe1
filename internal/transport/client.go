// Package transport is the one HTTP client under both servers' APIs: TLS, retries, typed errors and
// logs that hold no secrets.
package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"golang.org/x/net/http/httpguts"
)

// idleConnections is enough for every parallel call to keep its connection.
const idleConnections = 64

// Config says how to reach a server.
type Config struct {
	BaseURL   *url.URL
	UserAgent string
	// Headers go on every request and win over the request's own. Their values count as secrets.
	Headers map[string]string
	// Timeout limits each attempt; zero means no limit.
	Timeout    time.Duration
	MaxRetries int
	// RetryDelay is the wait before the first retry. It doubles from there.
	RetryDelay time.Duration

	CACertPEM, ClientCertPEM, ClientKeyPEM string
}

// Client sends requests to one server. It is safe for concurrent use.
type Client struct {
	config       Config
	roundTripper http.RoundTripper
	secrets      secrets
	outage       outage
}

// New checks the configuration and sends nothing.
func New(config Config) (*Client, error) {
	tlsConfig, err := config.tls()
	if err != nil {
		return nil, err
	}
	pool := cleanhttp.DefaultPooledTransport()
	pool.TLSClientConfig = tlsConfig
	pool.MaxIdleConnsPerHost = idleConnections

	c := &Client{config: config, roundTripper: pool}
	for name, value := range config.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("header %q has a character that HTTP does not allow, such as a line break, in its name or value", name)
		}
		c.Hide(value)
	}
	password, _ := config.BaseURL.User.Password()
	c.Hide(password)
	return c, nil
}

// ParseBaseURL reads a server's address as a user typed it, and drops trailing slashes.
func ParseBaseURL(text string) (*url.URL, error) {
	// Neither the text nor the parser's error is repeated, since a URL can hold a password.
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil, base.Scheme != "http" && base.Scheme != "https", base.Hostname() == "":
		return nil, errors.New("it must be a URL that starts with http:// or https://, such as http://localhost:8080")
	case base.RawQuery != "", base.ForceQuery, base.Fragment != "":
		return nil, errors.New("it must not have a query (?) or a fragment (#)")
	}
	return base, nil
}

// URL is the server's address, fit for a message.
func (c *Client) URL() string {
	return c.config.BaseURL.Redacted()
}

func (c Config) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CACertPEM != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("reading the system's certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM([]byte(c.CACertPEM)) {
			return nil, errors.New("ca_cert_pem holds no PEM certificate; give the file's content, as in file(\"ca.pem\"), not its path")
		}
		config.RootCAs = roots
	}
	if c.ClientCertPEM != "" || c.ClientKeyPEM != "" {
		pair, err := tls.X509KeyPair([]byte(c.ClientCertPEM), []byte(c.ClientKeyPEM))
		if err != nil {
			return nil, fmt.Errorf("client_cert_pem and client_key_pem are not a PEM certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
