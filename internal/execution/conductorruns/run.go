package conductorruns

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
)

const (
	// A run's tasks are far larger than its status, so they are read soon after the start and then seldom.
	firstLook, lookInterval = time.Second, 5 * time.Second
	// lateStart is how long a start that was cut off is given to arrive, before there is nothing to cancel.
	lateStart = 2 * time.Second
)

// ownKey matches what NewRun makes.
var ownKey = regexp.MustCompile(`^terraform-[A-Z2-7]{26,}$`)

type run struct {
	backend Backend
	start   conductor.RunStart
	id      string
	// progress is nil when nobody watches.
	progress *progress

	nextLook time.Time
	// seen is the run as its tasks last showed it, and sawWaiting what its status said then.
	seen       execution.Execution
	sawWaiting bool
}

// CheckRequest finds what the server would refuse, or bill for without a question to answer.
func CheckRequest(request execution.Request) error {
	if strings.TrimSpace(request.Prompt) == "" {
		return finding.Errorf("prompt", "The prompt is empty", "A Conductor agent needs a prompt with some text in it.")
	}
	return nil
}

// NewRun implements execution.Backend.
func (b Backend) NewRun(request execution.Request, observer execution.Observer) execution.Run {
	start := conductor.RunStart{Agent: request.Agent, Prompt: request.Prompt, Context: request.Context, Key: "terraform-" + rand.Text()}
	r := &run{backend: b, start: start, id: start.ExecutionID()}
	if observer.Progress != nil {
		r.progress = &progress{client: b.client, observer: observer, ended: make(chan struct{})}
	}
	return r
}

func (r *run) ID() string { return r.id }

func (r *run) Start(ctx context.Context) error {
	client := r.backend.client
	id, sent, err := client.StartRun(ctx, r.start)
	switch {
	case err == nil:
		r.id = id
	case errors.Is(err, conductor.ErrNotDeployed):
		return finding.Errorf("agent", "No such agent",
			"The server has no agent named %q. Deploy it first; if this configuration does, refer to that resource's name "+
				"attribute so that Terraform waits for it.", r.start.Agent)
	case ctx.Err() != nil:
		return err
	case !sent:
		// Only the text is kept, or the caller would take this for a lost reply and look for a run to cancel.
		return errors.New("nothing was started: " + err.Error())
	default:
		// Even a refusal can follow an attempt that got through.
		client.ForgetOutage()
		if _, unknown := client.RunStatus(ctx, r.id); unknown != nil {
			return err
		}
	}
	r.nextLook = time.Now().Add(firstLook)
	if r.progress != nil {
		r.progress.observer.Progress(fmt.Sprintf("Started execution %s of agent %q.", r.id, r.start.Agent))
		go r.progress.follow(ctx, r.id)
	}
	return nil
}

func (r *run) Observe(ctx context.Context) (execution.Execution, error) {
	status, err := r.backend.client.RunStatus(ctx, r.id)
	if err != nil {
		return execution.Execution{}, named(err, r.id)
	}
	current := outcome(r.id, status.Status, status.Reason, status.Output)
	current.Agent = r.start.Agent
	if current.Status.Finished() {
		if r.progress != nil {
			r.progress.finish(ctx, r.id)
		}
		if current.Status == execution.Completed {
			r.noteRejection(ctx, &current)
		}
		current.Output = withoutEcho(current.Output, r.start.Context)
		return current, nil
	}
	if status.Waiting != r.sawWaiting || time.Now().After(r.nextLook) {
		if err := r.look(ctx); err != nil {
			return execution.Execution{}, err
		}
		r.sawWaiting, r.nextLook = status.Waiting, time.Now().Add(lookInterval)
	}
	current.Waits = r.seen.Waits
	if current.Status == execution.Running && r.seen.Status == execution.Waiting {
		current.Status = execution.Waiting
	}
	return current, nil
}

// noteRejection keeps a gate from passing on a run whose sub-agent was refused a tool call, which the server goes on with.
// A completed run that cannot be read stands, since an error would have the next apply pay for it again.
func (r *run) noteRejection(ctx context.Context, current *execution.Execution) {
	tree, _ := r.backend.agentTree(ctx, r.id)
	for _, member := range tree.members {
		ended := outcome(member.ID, member.Status, member.Reason, nil)
		if ended.Status == execution.Rejected && member.IsAgent() && slices.ContainsFunc(member.Tasks, conductor.Task.IsForPerson) {
			current.Status = execution.Rejected
			current.Reason = strings.TrimSpace(fmt.Sprintf("A person refused a tool call of its sub-agent %q. %s", member.Name, ended.Reason))
			return
		}
	}
}

// withoutEcho drops the output's context if one was given. The server copies it there, nested and as text too,
// and Terraform would print it even if the user had marked it sensitive.
func withoutEcho(output, given json.RawMessage) json.RawMessage {
	var fields, sent map[string]json.RawMessage
	if json.Unmarshal(given, &sent) != nil || len(sent) == 0 || json.Unmarshal(output, &fields) != nil {
		return output
	}
	delete(fields, "context")
	output, _ = json.Marshal(fields) // It was all decoded from JSON.
	return output
}

func (r *run) look(ctx context.Context) error {
	tree, err := r.backend.liveTree(ctx, r.id)
	if err != nil {
		return err
	}
	r.seen = tree.execution()
	if r.progress != nil {
		for _, member := range tree.members {
			r.progress.showTasks(member)
		}
	}
	return nil
}

func (r *run) Abandon(ctx context.Context, reason string) string {
	r.backend.client.ForgetOutage()
	receipt, err := r.backend.cancel(ctx, r.id, reason)
	if errors.Is(err, conductor.ErrNoExecution) && pause(ctx, lateStart) == nil {
		receipt, err = r.backend.cancel(ctx, r.id, reason)
	}
	switch {
	case errors.Is(err, conductor.ErrNoExecution):
		return "The server does not have it, so there was nothing to cancel."
	case err != nil:
		return fmt.Sprintf("It could not be cancelled, and may still be running and spending: cancel it on the server (%v).", err)
	case receipt.Effect == execution.Unchanged:
		return receipt.Message
	}
	return "It has been cancelled."
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
