package conductorruns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/transport"
)

const (
	firstReconnect, slowestReconnect = 250 * time.Millisecond, 30 * time.Second
	// lastEventsWait is how far the stream may lag behind the status at the end of a run.
	lastEventsWait = time.Second
	// maxSilentFailures ends the attempts on a stream that a proxy will not carry.
	maxSilentFailures = 3
)

const askingModel = "Asking the model."

// progress tells the user what a run does, by names alone. It uses the event stream, and the run's
// tasks for as long as the stream is silent, as it is on a node that does not run the agent.
type progress struct {
	show func(line string)
	wake func()
	// streaming is set by the first event.
	streaming atomic.Bool
	// ended is closed when the stream has no more to say.
	ended chan struct{}
	// shown holds the ids of the tasks that have been reported.
	shown map[string]bool
}

func newProgress(observer execution.Observer) *progress {
	return &progress{show: observer.Progress, wake: observer.Wake, ended: make(chan struct{}), shown: map[string]bool{}}
}

// follow reads the stream until its last event, and resumes it after a break. It never fails the run.
func (p *progress) follow(ctx context.Context, client *conductor.Client, id string) {
	defer close(p.ended)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lastID, failures := "", 0
	for delay := firstReconnect; ; delay = min(2*delay, slowestReconnect) {
		err := client.RunEvents(ctx, id, lastID, func(event conductor.RunEvent) {
			lastID, failures, delay = event.ID, 0, firstReconnect
			p.streaming.Store(true)
			if line := describe(event); line != "" {
				p.show(line)
			}
			last := event.ExecutionID == id && (event.Type == "done" || event.Type == "error" && event.Tool == "workflow")
			if last {
				stop()
			}
			if last || event.Type == "waiting" {
				p.wake()
			}
		})
		if err != nil && !errors.Is(err, transport.ErrNotSent) {
			failures++
		}
		if failures >= maxSilentFailures {
			p.streaming.Store(false)
			return
		}
		if pause(ctx, delay) != nil {
			return
		}
	}
}

// finish gives the stream a moment to catch up, and reports whether it has told the run's story.
func (p *progress) finish(ctx context.Context) bool {
	select {
	case <-p.ended:
	case <-ctx.Done():
	case <-time.After(lastEventsWait):
	}
	return p.streaming.Load()
}

func describe(event conductor.RunEvent) string {
	switch event.Type {
	case "thinking":
		return askingModel
	case "tool_result":
		return calledTool(string(event.Tool))
	case "handoff":
		return handingOver(string(event.Target))
	case "guardrail_fail":
		return fmt.Sprintf("The guardrail %s objected.", event.Guardrail)
	case "context_condensed":
		return "Condensed the conversation."
	case "error":
		if event.Tool != "workflow" {
			return stepFailed(string(event.Tool))
		}
	}
	return ""
}

func (p *progress) showTasks(t tree) {
	for _, member := range t.members {
		for _, task := range member.Tasks {
			if line := describeTask(task); line != "" && !p.shown[task.ID] {
				p.shown[task.ID] = true
				if !p.streaming.Load() {
					p.show(line)
				}
			}
		}
	}
}

func describeTask(task conductor.Task) string {
	switch {
	case task.Status == "FAILED":
		return stepFailed(task.Reference)
	case task.IsModelCall():
		return askingModel
	case task.ChildID != "":
		return handingOver(cmp.Or(task.ChildName(), task.Reference))
	case task.Input.Tool != "" && !task.Unfinished():
		return calledTool(string(task.Input.Tool))
	}
	return ""
}

func calledTool(name string) string  { return "Called the tool " + name + "." }
func handingOver(name string) string { return "Handing over to " + name + "." }
func stepFailed(name string) string  { return "The step " + name + " failed." }
