package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// ConnectionError means that no whole reply came. The server may have acted all the same.
type ConnectionError struct {
	Request  string
	Attempts int
	cause    error
	// text is the cause, fit to show, and advice is the next step.
	text, advice string
}

func (c *call) connectionError(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	e := &ConnectionError{
		Request: c.label, Attempts: c.attempts, cause: err, text: c.client.Redact(err.Error()),
		advice: "Check that the server is running, and that server_url is right and can be reached from here.",
	}
	switch {
	case e.isTLS():
		e.advice = "Check the scheme and host of server_url. For a private CA set ca_cert_pem; for a server that wants " +
			"a client certificate set client_cert_pem and client_key_pem."
	case e.neverConnected():
	case errors.Is(err, context.DeadlineExceeded):
		e.text = "no whole reply came within the timeout of " + c.client.timeout(c.request).String()
		e.advice = "Check that the server is healthy, or raise request_timeout."
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		e.text = "the connection closed before the reply was complete"
	}
	// TLS 1.3 refuses a certificate after the handshake, and the refusal is often lost with the connection.
	if c.client.certificateAsked.Load() && !e.isTLS() && !e.Timeout() {
		e.advice += " The server asks for a client certificate: set client_cert_pem and client_key_pem to one that it accepts."
	}
	if c.proxy != "" {
		e.advice += " The request went to the proxy at " + c.proxy + ", which HTTPS_PROXY or HTTP_PROXY names; NO_PROXY exempts a host."
	}
	return e
}

// abandoned is the error for a call whose caller stopped waiting, which no setting here would mend.
func (c *call) abandoned(ctx context.Context) error {
	return &ConnectionError{Request: c.label, Attempts: c.attempts, cause: ctx.Err(), text: context.Cause(ctx).Error()}
}

func (e *ConnectionError) Error() string {
	text := fmt.Sprintf("%s failed%s: %s", e.Request, afterAttempts(e.Attempts), e.text)
	if e.advice == "" {
		return text
	}
	return text + "\n\n" + e.advice
}

func (e *ConnectionError) Unwrap() error { return e.cause }

// Timeout reports whether the wait for the server ran out.
func (e *ConnectionError) Timeout() bool {
	network, ok := errors.AsType[net.Error](e.cause)
	return ok && network.Timeout()
}

// neverConnected reports an attempt that cannot have reached the server, so that any request may be repeated.
func (e *ConnectionError) neverConnected() bool {
	return e.operation() == "dial" || e.operation() == "proxyconnect"
}

// isTLS reports a failed handshake, which no retry mends.
func (e *ConnectionError) isTLS() bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](e.cause)
	return untrusted || e.operation() == "remote error" || errors.Is(e.cause, http.ErrSchemeMismatch)
}

func (e *ConnectionError) operation() string {
	if network, ok := errors.AsType[*net.OpError](e.cause); ok {
		return network.Op
	}
	return ""
}
