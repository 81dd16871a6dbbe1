package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	maxRetryDelay = 10 * time.Second
	// maxRetryAfter caps the wait that a server can ask for.
	maxRetryAfter = time.Minute
	// maxTimeouts keeps a hung server from costing the full timeout at every retry.
	maxTimeouts = 3
	// outageMemory is how long other requests fail at once after one found the server down.
	outageMemory = 30 * time.Second
)

// checkRetry replaces the library's policy, which repeats every POST and every 500. The library
// asks once when the headers arrive, and again after receive.
func (c *call) checkRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err == nil {
		return false, nil
	}
	if response == nil {
		err = c.connectionError(err)
		c.log(ctx, "no reply", err)
	}
	c.failure, c.transient = err, false
	repeatable := c.request.repeatable()

	if status, ok := errors.AsType[*StatusError](err); ok {
		if c.request.RetryIf != nil && c.request.RetryIf(status) {
			return true, nil
		}
		c.transient = status.Transient()
	} else if connection, ok := errors.AsType[*ConnectionError](err); ok {
		c.transient = !connection.isTLS() && !c.streaming
		repeatable = repeatable || connection.neverConnected()
		if connection.Timeout() {
			c.timeouts++
		}
	}
	return c.transient && repeatable && c.timeouts < maxTimeouts && ctx.Err() == nil, nil
}

// backoff doubles the wait, or obeys Retry-After, and adds jitter so that parallel calls spread out.
func backoff(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
	wait := retryablehttp.DefaultBackoff(first, longest, attempt, response)
	// A huge Retry-After overflows.
	if limit := max(longest, maxRetryAfter); wait < 0 || wait > limit {
		wait = limit
	}
	return wait + rand.N(wait/4+1)
}

// outage remembers that the server is down, so that a thousand resources do not each wait out their retries.
type outage struct {
	mu         sync.Mutex
	lastAnswer time.Time
	until      time.Time
	cause      error
}

// ForgetOutage lets requests through again although one has just found the server down. It is for a
// request that is worth trying against the odds, such as cancelling a run that is spending.
func (c *Client) ForgetOutage() { c.outage.answered() }

func (o *outage) answered() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastAnswer, o.until = time.Now(), time.Time{}
}

// report notes a request that ran out of retries. It is no outage if another got through meanwhile.
func (o *outage) report(cause error, began time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lastAnswer.Before(began) {
		o.cause, o.until = cause, time.Now().Add(outageMemory)
	}
}

func (o *outage) current() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Now().Before(o.until) {
		return fmt.Errorf("%w: %s", ErrNotSent, o.cause.Error())
	}
	return nil
}
