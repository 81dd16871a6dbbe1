package transport

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// sniffBytes is as much as http.DetectContentType looks at.
const sniffBytes = 512

// Reply is a successful (2xx) answer.
type Reply struct {
	Status int
	Header http.Header
	Body   io.Reader
}

// Reader consumes a reply. It is called again, from the start, if the body breaks off and the
// request is repeated.
type Reader func(Reply) error

// Bytes keeps the body as it came.
func Bytes(body *[]byte) Reader {
	return func(reply Reply) (err error) {
		*body, err = io.ReadAll(reply.Body)
		return err
	}
}

// JSON decodes the body into a fresh value.
func JSON[T any](value *T) Reader {
	return func(reply Reply) error {
		var body []byte
		if err := Bytes(&body)(reply); err != nil {
			return err
		}
		*value = *new(T)
		return json.Unmarshal(body, value)
	}
}

// Discard is for a reply whose status says it all.
func Discard(reply Reply) error {
	body := bufio.NewReader(reply.Body)
	// A page that is not labelled as one must not pass for a write that succeeded.
	start, err := body.Peek(sniffBytes)
	if looksLikePage(start) {
		return errWebPage
	}
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Send makes the request, with retries, and hands a successful reply to read. Any other reply is a
// *StatusError, no usable answer a *ConnectionError, and a reply that read rejects a *ReplyError.
// Redirects are not followed: they could carry credentials elsewhere, or turn a write into a GET.
func (c *Client) Send(ctx context.Context, r Request, read Reader) error {
	if err := c.outage.current(); err != nil {
		return err
	}
	callCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := c.build(callCtx, r)
	if err != nil {
		return err
	}
	call := &call{client: c, request: r, read: read, label: r.Method + " " + withoutUser(request.URL), began: time.Now()}
	if proxy, _ := c.pool.Proxy(request.Request); proxy != nil {
		call.proxy = proxy.Host
	}
	httpClient := &http.Client{
		// The wrapper hides CloseIdleConnections, which the library calls after every failure, a 404 included.
		Transport:     struct{ http.RoundTripper }{c.pool},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if timeout := c.timeout(r); !r.EventStream {
		httpClient.Timeout = timeout
	} else if timeout > 0 {
		call.connecting = time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
		defer call.connecting.Stop()
	}
	retrying := &retryablehttp.Client{
		HTTPClient:     httpClient,
		RetryMax:       c.config.MaxRetries,
		RetryWaitMin:   c.config.RetryDelay,
		RetryWaitMax:   max(maxRetryDelay, c.config.RetryDelay),
		Backoff:        backoff,
		RequestLogHook: func(retryablehttp.Logger, *http.Request, int) { call.startAttempt() },
		CheckRetry:     call.checkRetry,
		ErrorHandler:   retryablehttp.PassthroughErrorHandler,
	}
	request.SetResponseHandler(func(response *http.Response) error { return call.receive(ctx, response) })

	response, err := retrying.Do(request)
	if response != nil {
		_ = response.Body.Close()
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return call.abandoned(ctx)
	}
	if call.failure == nil {
		return err
	}
	if call.transient && r.repeatable() {
		c.outage.report(call.failure, call.began)
	}
	return call.failure
}

// call is the state of one request across its attempts.
type call struct {
	client  *Client
	request Request
	read    Reader
	label   string
	// proxy is the host that the environment sends this request through, if any.
	proxy string

	began, attemptBegan time.Time
	attempts, timeouts  int
	connecting          *time.Timer
	streaming           bool

	failure   error
	transient bool
}

func (c *call) startAttempt() {
	c.attempts++
	c.attemptBegan = time.Now()
}

func (c *call) receive(ctx context.Context, response *http.Response) (err error) {
	defer func() { c.log(ctx, strconv.Itoa(response.StatusCode), err) }()
	if response.StatusCode/100 != 2 {
		return c.statusError(response)
	}
	if isHTML(response.Header) {
		return &ReplyError{Request: c.label, cause: errWebPage, text: errWebPage.Error()}
	}
	body := &watchedBody{body: response.Body}
	if !c.request.EventStream {
		body.body = http.MaxBytesReader(nil, response.Body, c.request.maxBytes())
	} else if c.streaming = true; c.connecting != nil {
		c.connecting.Stop()
	}
	err = c.read(Reply{Status: response.StatusCode, Header: response.Header, Body: body})
	if err == nil {
		c.client.outage.answered()
		return nil
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](body.err); tooLarge {
		err = errTooLarge(c.request.maxBytes())
	} else if body.err != nil {
		return c.connectionError(body.err)
	}
	return &ReplyError{Request: c.label, cause: err, text: c.client.Redact(err.Error())}
}

// log leaves out headers, queries and bodies, and all that the server said.
func (c *call) log(ctx context.Context, status string, err error) {
	fields := map[string]any{
		"method":      c.request.Method,
		"path":        "/" + strings.Join(c.request.Path, "/"),
		"status":      status,
		"duration_ms": time.Since(c.attemptBegan).Milliseconds(),
		"attempt":     c.attempts,
	}
	if broken, ok := errors.AsType[*ConnectionError](err); ok {
		fields["error"] = broken.text
	}
	tflog.Debug(ctx, "HTTP request", fields)
}

// watchedBody tells a broken connection, which is worth a retry, from a reply that makes no sense.
type watchedBody struct {
	body io.Reader
	err  error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
	}
	return n, err
}

func isHTML(header http.Header) bool {
	return strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "text/html")
}

func looksLikePage(body []byte) bool {
	return strings.HasPrefix(http.DetectContentType(body), "text/html")
}
