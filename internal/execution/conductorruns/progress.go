package conductorruns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/transport"
)

const (
	firstReconnect, slowestReconnect = 250 * time.Millisecond, 30 * time.Second
	// lastEventsWait is how far the stream may lag behind the status at the end of a run.
	lastEventsWait = time.Second
	// maxStreamFailures in a row end the attempts on a stream that a proxy will not carry.
	maxStreamFailures = 3
)

// progress tells the user what a run does, by names alone. The event stream makes it prompt, and the
// run's tasks make it whole: the stream omits HTTP and MCP tools, and is silent on a node that does
// not run the agent.
type progress struct {
	client   *conductor.Client
	observer execution.Observer
	// ended is closed when the stream has no more to say.
	ended chan struct{}
	shown sync.Map
}

// step is one line of progress. The stream and the tasks give equal values for the same step.
type step struct {
	executionID, reference, line string
}

func asking(executionID, reference string) step {
	return step{executionID, reference, "Asking the model."}
}

func failed(executionID, reference string) step {
	return step{executionID, reference, "The step " + reference + " failed."}
}

func (p *progress) show(s step) {
	if _, shown := p.shown.LoadOrStore(s, true); !shown {
		p.observer.Progress(s.line)
	}
}

// follow reads the stream until its last event, and resumes it after a break. It never fails the run.
func (p *progress) follow(ctx context.Context, id string) {
	defer close(p.ended)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lastID, failures := "", 0
	for delay := firstReconnect; ; delay = min(2*delay, slowestReconnect) {
		err := p.client.RunEvents(ctx, id, lastID, func(event conductor.RunEvent) {
			lastID, failures, delay = event.ID, 0, firstReconnect
			if event.ExecutionID == id && event.IsLast() {
				stop()
			}
			p.handle(ctx, event)
		})
		if err != nil && !errors.Is(err, transport.ErrNotSent) {
			failures++
		}
		if failures >= maxStreamFailures || pause(ctx, delay) != nil {
			return
		}
	}
}

func (p *progress) handle(ctx context.Context, event conductor.RunEvent) {
	switch {
	case event.IsLast(), event.Type == "waiting":
		p.observer.Wake()
	case event.Type == "thinking":
		p.catchUp(ctx, event.ExecutionID)
		p.show(asking(event.ExecutionID, string(event.Content)))
	case event.Type == "tool_result", event.Type == "handoff":
		p.catchUp(ctx, event.ExecutionID)
	case event.Type == "error":
		p.show(failed(event.ExecutionID, string(event.Tool)))
	case event.Type == "guardrail_fail":
		p.observer.Progress(fmt.Sprintf("The guardrail %s objected.", event.Guardrail))
	case event.Type == "context_condensed":
		p.observer.Progress("Condensed the conversation.")
	}
}

// catchUp loses only progress if the read fails.
func (p *progress) catchUp(ctx context.Context, id string) {
	if e, err := p.client.Execution(ctx, id); err == nil {
		p.showTasks(e)
	}
}

func (p *progress) showTasks(e conductor.Execution) {
	for _, task := range e.Tasks {
		switch {
		case task.IsModelCall():
			p.show(asking(e.ID, task.Reference))
		case task.ChildID != "":
			p.show(step{e.ID, task.Reference, "Handing over to " + cmp.Or(task.ChildName(), task.Reference) + "."})
		case task.Input.Tool != "" && task.Status == "COMPLETED":
			p.show(step{e.ID, task.Reference, fmt.Sprintf("Called the tool %s.", task.Input.Tool)})
		}
		if task.Status == "FAILED" {
			p.show(failed(e.ID, task.Reference))
		}
	}
}

// finish shows what is left once the run has ended.
func (p *progress) finish(ctx context.Context, id string) {
	select {
	case <-p.ended:
	case <-ctx.Done():
	case <-time.After(lastEventsWait):
	}
	p.catchUp(ctx, id)
}
