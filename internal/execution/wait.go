package execution

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/transport"
)

const (
	// DefaultTimeout is how long a run may take unless the user says otherwise.
	DefaultTimeout = 10 * time.Minute

	firstPoll   = 100 * time.Millisecond
	slowestPoll = 2 * time.Second
	// cleanupTimeout keeps Ctrl-C prompt when the server does not answer the cancellation.
	cleanupTimeout = 8 * time.Second
)

// Waiter runs agents and waits for them.
type Waiter struct {
	Backend Backend
	// Timeout covers the start and the wait.
	Timeout time.Duration
	// Progress shows one line to the user. It may be nil. It is never called twice at once, or after Run returns.
	Progress func(line string)
}

// Start starts a run and returns its id without waiting for its end.
func (w Waiter) Start(ctx context.Context, request Request) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	run := w.Backend.NewRun(request, Observer{Wake: func() {}})
	err := w.start(ctx, run)
	return run.ID(), err
}

// Run starts a run and waits for it. Any end but Completed is an error that names the run, and a run
// that outlasts the wait is abandoned.
func (w Waiter) Run(ctx context.Context, request Request) (Execution, error) {
	ctx, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	if w.Progress != nil {
		lines := &lineGate{show: w.Progress}
		defer lines.close()
		w.Progress = lines.pass
	}
	woken := make(chan struct{}, 1)
	run := w.Backend.NewRun(request, Observer{Progress: w.Progress, Wake: func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}})
	if err := w.start(ctx, run); err != nil {
		return Execution{}, err
	}
	last, err := w.await(ctx, run, woken)
	if err != nil {
		return last, w.abandon(ctx, run, last, err)
	}
	return last, failure(last)
}

// lineGate keeps a stream that outlives the wait from writing to a caller that has moved on.
type lineGate struct {
	mu   sync.Mutex
	show func(line string)
}

func (g *lineGate) pass(line string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.show != nil {
		g.show(line)
	}
}

func (g *lineGate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.show = nil
}

func (w Waiter) start(ctx context.Context, run Run) error {
	err := run.Start(ctx)
	if err != nil && (ctx.Err() != nil || Unanswered(err)) {
		return w.abandon(ctx, run, Execution{}, err)
	}
	return err
}

// Unanswered reports a failure after which the server may have acted all the same.
func Unanswered(err error) bool {
	_, lost := errors.AsType[*transport.ConnectionError](err)
	_, garbled := errors.AsType[*transport.ReplyError](err)
	status, refused := errors.AsType[*transport.StatusError](err)
	return lost || garbled || refused && status.Transient()
}

// await outlasts an outage: the run goes on meanwhile, and could not be cancelled anyway.
func (w Waiter) await(ctx context.Context, run Run, woken <-chan struct{}) (last Execution, outage error) {
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		current, err := run.Observe(ctx)
		switch {
		case err == nil && current.Status.Finished():
			return current, nil
		case err == nil:
			if waits := DescribeWaits(current.Waits); waits != "" && waits != DescribeWaits(last.Waits) {
				w.notice(ctx, fmt.Sprintf("Execution %s waits for %s.", run.ID(), waits))
			}
			last, outage = current, nil
		case ctx.Err() != nil:
		case Unanswered(err):
			outage = err
		case !errors.Is(err, transport.ErrNotSent):
			return last, err
		}
		select {
		case <-ctx.Done():
			if outage != nil {
				return last, outage
			}
			return last, ctx.Err()
		case <-woken:
		case <-time.After(pause):
		}
	}
}

// notice also logs, because that is all that a resource can do while it is being created.
func (w Waiter) notice(ctx context.Context, line string) {
	tflog.Warn(ctx, line)
	if w.Progress != nil {
		w.Progress(line)
	}
}

func (w Waiter) abandon(ctx context.Context, run Run, last Execution, cause error) error {
	summary, reason := "Lost track of the run", "Terraform lost track of the run"
	lines := []string{fmt.Sprintf("Execution %s could not be followed to its end.", run.ID())}
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	if timedOut {
		summary, reason = "The run did not finish in time", fmt.Sprintf("Terraform's timeout of %s ran out", w.Timeout)
		lines[0] = fmt.Sprintf("Execution %s did not finish within %s.", run.ID(), w.Timeout)
	} else if ctx.Err() != nil {
		summary, reason = "The run was interrupted", "Terraform was interrupted"
		lines[0] = fmt.Sprintf("Terraform was interrupted before execution %s finished.", run.ID())
	}
	if last.Status == Paused {
		lines = append(lines, "Someone had paused it.")
	} else if len(last.Waits) > 0 {
		lines = append(lines, "It was waiting for "+DescribeWaits(last.Waits)+".")
	}

	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	lines = append(lines, run.Abandon(cleanup, reason))
	if timedOut {
		lines = append(lines, "To wait longer, raise the limit in the timeouts block.")
	}
	detail := strings.Join(lines, " ")
	if ctx.Err() == nil || !errors.Is(cause, ctx.Err()) {
		detail += "\n\nThe last error was: " + cause.Error()
	}
	return finding.Errorf("", summary, "%s", detail)
}

func failure(e Execution) error {
	if e.Status == Completed {
		return nil
	}
	ending := map[Status]string{Rejected: "was rejected", Failed: "failed", TimedOut: "timed out on the server", Cancelled: "was cancelled"}[e.Status]
	detail := "Execution " + e.ID
	if e.Agent != "" {
		detail += fmt.Sprintf(" of agent %q", e.Agent)
	}
	if e.Reason == "" {
		return finding.Errorf("", "The run "+ending, "%s %s. The server gave no reason.", detail, ending)
	}
	return finding.Errorf("", "The run "+ending, "%s %s: %s", detail, ending, e.Reason)
}
