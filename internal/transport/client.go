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
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"golang.org/x/net/http/httpguts"
)

const (
	// idleConnections lets a fleet, which reads agents and schedules side by side, keep its connections.
	idleConnections = 128
	// pingAfter finds a dead HTTP/2 connection, on which every retry would otherwise wait in turn.
	pingAfter = 15 * time.Second
)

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
	config  Config
	pool    *http.Transport
	secrets secrets
	outage  outage
	// certificateAsked is set once the server has asked for a client certificate.
	certificateAsked atomic.Bool
}

// New checks the configuration and sends nothing.
func New(config Config) (*Client, error) {
	c := &Client{config: config, pool: cleanhttp.DefaultPooledTransport()}
	c.pool.MaxIdleConnsPerHost = idleConnections
	c.pool.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter}
	var err error
	if c.pool.TLSClientConfig, err = config.tls(&c.certificateAsked); err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for name, value := range config.Headers {
		switch canonical := http.CanonicalHeaderKey(name); {
		case !httpguts.ValidHeaderFieldName(name):
			// The name is not repeated, since it may be a whole "Name: value" line.
			return nil, errors.New("a key of headers is not a header's name, which has no space or colon")
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("the value of the header %q has a line break or another control character", name)
		case named[canonical]:
			return nil, fmt.Errorf("headers has %q twice, in different cases", canonical)
		default:
			named[canonical] = true
		}
		c.Hide(value)
	}
	c.hideUser(config.BaseURL.User)
	return c, nil
}

// SetsHeader reports whether the user's headers replace the named one.
func (c *Client) SetsHeader(name string) bool {
	for own := range c.config.Headers {
		if strings.EqualFold(own, name) {
			return true
		}
	}
	return false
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
	return withoutUser(c.config.BaseURL)
}

// withoutUser goes further than Redacted, since a token can stand in the user name's place.
func withoutUser(address *url.URL) string {
	shown := *address
	shown.User = nil
	return shown.String()
}

func (c Config) tls(certificateAsked *atomic.Bool) (*tls.Config, error) {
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
	var pair tls.Certificate
	if c.ClientCertPEM != "" || c.ClientKeyPEM != "" {
		var err error
		if pair, err = tls.X509KeyPair([]byte(c.ClientCertPEM), []byte(c.ClientKeyPEM)); err != nil {
			return nil, fmt.Errorf("client_cert_pem and client_key_pem are not a PEM certificate and its key: %w", err)
		}
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificateAsked.Store(true)
		return &pair, nil
	}
	return config, nil
}
