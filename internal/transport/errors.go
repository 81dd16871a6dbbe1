package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
)

const (
	maxErrorBytes   = 1 << 20
	maxMessageRunes = 1500
)

// ErrNotSent marks a request that was held back because another has just found the server down.
var ErrNotSent = errors.New("not sent, because an earlier request has just failed")

var errWebPage = errors.New("it is a web page")

func errTooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}

// StatusError is a reply whose status is not 2xx.
type StatusError struct {
	// Request is the method and URL.
	Request  string
	Attempts int
	Status   int
	Header   http.Header
	// Message is what the server said, with known secrets taken out.
	Message string
	// Body is the reply as it came, for a caller to decode. It may hold secrets: never show it.
	Body []byte
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s%s", e.Request, e.Status, http.StatusText(e.Status), afterAttempts(e.Attempts))
	if e.Message != "" {
		text += ": " + e.Message
	}
	switch {
	case e.Transient():
		return text + "\n\nThe server, or a proxy before it, is down or overloaded. Try again later, or raise max_retries."
	case e.Status/100 == 3:
		return text + "\n\nRedirects are not followed. Set server_url to the server's final address."
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return text // The caller knows where the credentials came from.
	case e.Message == "" || !json.Valid(e.Body):
		return text + "\n\nCheck server_url, and any proxy before the server."
	}
	return text
}

// Transient reports a reply that says to come back later. A 500 must say so in its body, since
// Conductor uses that status for users' mistakes too.
func (e *StatusError) Transient() bool {
	switch e.Status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusInternalServerError:
		var reply struct {
			Retryable bool `json:"retryable"`
		}
		// Conductor does not mark a locked SQLite database as retryable, though it passes.
		return json.Unmarshal(e.Body, &reply) == nil && reply.Retryable || e.Says("[SQLITE_BUSY")
	}
	return false
}

// Says reports whether the server's own message, before secrets were taken out, contains the text.
func (e *StatusError) Says(text string) bool {
	return strings.Contains(serverMessage(e.Header, e.Body), text)
}

// AsStatus returns the reply behind err if it has the given status.
func AsStatus(err error, status int) (*StatusError, bool) {
	reply, ok := errors.AsType[*StatusError](err)
	return reply, ok && reply.Status == status
}

func (c *call) statusError(response *http.Response) error {
	body, broken := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	message := serverMessage(response.Header, body)
	if location, err := response.Location(); err == nil {
		location.RawQuery, location.Fragment = "", ""
		message = "moved to " + withoutUser(location)
	}
	message = strings.Map(printable, c.client.Redact(message))
	if runes := []rune(message); len(runes) > maxMessageRunes {
		message = string(runes[:maxMessageRunes]) + "..."
	}
	failure := &StatusError{
		Request: c.label, Attempts: c.attempts,
		Status: response.StatusCode, Header: response.Header, Message: message, Body: body,
	}
	if failure.Transient() {
		return failure
	}
	// Only its body tells what a 404 or a 500 means.
	if broken != nil {
		return c.connectionError(broken)
	}
	c.client.outage.answered()
	return failure
}

// printable keeps a server's text from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}

// serverMessage finds the explanation in either server's error body.
func serverMessage(header http.Header, body []byte) string {
	if isHTML(header) || looksLikePage(body) {
		return "a web page"
	}
	var reply struct {
		Message          string `json:"message"`
		Error            string `json:"error"`
		ValidationErrors []struct {
			Message string `json:"message"`
		} `json:"validationErrors"`
	}
	text := strings.TrimSpace(strings.ToValidUTF8(string(body), "?"))
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return text
	}
	// JSON of another shape is not shown, since it can be an object with a run's input in it.
	_ = json.Unmarshal(body, &reply)
	var reasons []string
	for _, invalid := range reply.ValidationErrors {
		reasons = append(reasons, invalid.Message)
	}
	return cmp.Or(strings.Join(reasons, "; "), reply.Message, reply.Error)
}

// ReplyError is a 2xx reply that is not what the API sends, such as a proxy's login page.
type ReplyError struct {
	Request string
	cause   error
	text    string
}

func (e *ReplyError) Error() string {
	return fmt.Sprintf("%s gave a reply that cannot be used: %s\n\nCheck server_url, and any proxy before the server.", e.Request, e.text)
}

func (e *ReplyError) Unwrap() error { return e.cause }

func afterAttempts(attempts int) string {
	if attempts < 2 {
		return ""
	}
	return fmt.Sprintf(" after %d attempts", attempts)
}
