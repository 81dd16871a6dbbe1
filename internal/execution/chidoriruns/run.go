package chidoriruns

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
)

// CheckRequest finds what Chidori cannot run, without asking the server.
func CheckRequest(request execution.Request) error {
	var findings finding.List
	if request.PolicyProfile != "" && strings.TrimSpace(request.PolicyProfile) == "" {
		findings.Errorf("policy_profile", "The policy profile is blank", "Name one, such as \"untrusted\", or leave policy_profile out.")
	}
	if request.Agent != "" {
		if _, err := chidori.AgentFile(request.Agent); err != nil {
			findings.Errorf("agent", "Invalid agent name", "%s.", err)
		}
		if len(request.Signals) > 0 || len(request.Approvals) > 0 {
			findings.Errorf("agent", "Chidori cannot continue a run of another agent",
				"After a signal or an approval the server goes on with the file that it was started with, whatever agent says. "+
					"Serve this agent as that file, and leave agent out.")
		}
	}
	if slices.ContainsFunc(request.Signals, isNameless) {
		findings.Errorf("signal", "A signal has no name", nameAdvice)
	}
	return findings.Err()
}

// run is one session, and what is left of its script.
type run struct {
	backend  *Backend
	id       string
	request  execution.Request
	progress func(string)

	// begun is set once the server may have the run, and busy while code may be running unwatched.
	begun, busy bool
	// signalled is the pause that has been sent a signal, so that it is not sent the next one too.
	signalled uint64
	// parked is set while the stream waits for a signal that the script does not hold.
	parked bool
	// broken ends the wait at its first look.
	broken error
}

// NewRun implements execution.Backend.
func (b *Backend) NewRun(request execution.Request, observer execution.Observer) execution.Run {
	request.Signals = slices.Clone(request.Signals)
	return &run{backend: b, id: uuid.NewString(), request: request, progress: observer.Progress}
}

func (r *run) ID() string { return r.id }

// Start blocks for the first leg.
func (r *run) Start(ctx context.Context) error {
	if err := CheckRequest(r.request); err != nil {
		return err
	}
	client := r.backend.client
	if err := client.Connect(ctx); err != nil {
		return notStarted(err)
	}
	start := chidori.Start{SessionID: r.id, Input: r.request.Input, PolicyProfile: strings.TrimSpace(r.request.PolicyProfile)}
	if start.Input == nil {
		start.Input = json.RawMessage("{}")
	}
	if r.request.Agent != "" {
		start.Agent, _ = chidori.AgentFile(r.request.Agent)
	}

	r.begun, r.busy = true, true
	var err error
	if r.progress != nil && start.Agent == "" {
		err = r.stream(ctx, start)
	} else {
		r.say("Running %s as session %s. Chidori streams only its default agent, so no steps are shown.", start.Agent, r.id)
		_, err = client.Create(ctx, start)
	}
	switch {
	case err != nil && !chidori.MayHaveRun(err):
		r.begun = false
		return notStarted(err)
	case err != nil && ctx.Err() != nil:
		return err
	case err == nil, r.outcomeStored(ctx):
		r.busy = false
	case r.broken == nil:
		// Without its type, so that the wait does not take it for an outage to sit out.
		r.broken = errors.New(err.Error())
	}
	return nil
}

func notStarted(cause error) error {
	return finding.Errorf("", "The run was not started", "%s", cause)
}

// outcomeStored reports whether only the reply to the start was lost. A stream that broke while it
// waited for a signal leaves a session that nothing can wake.
func (r *run) outcomeStored(ctx context.Context) bool {
	session, err := r.backend.client.Session(ctx, r.id)
	streamed := r.progress != nil && r.request.Agent == ""
	return err == nil && session.Status != chidori.Running && (!streamed || session.AwaitedSignals() == nil)
}

// Observe blocks for every leg that the script can start.
func (r *run) Observe(ctx context.Context) (execution.Execution, error) {
	if r.broken != nil {
		return execution.Execution{}, r.broken
	}
	session, err := r.backend.session(ctx, r.id)
	for moved := true; moved && err == nil; {
		r.busy = true
		session, moved, err = r.followScript(ctx, session)
		r.busy = err != nil
	}
	if err != nil {
		return execution.Execution{}, err
	}
	return describe(session, r.request.Agent), nil
}

// followScript gives the session what the script holds for its pause, if anything.
func (r *run) followScript(ctx context.Context, session chidori.Session) (after chidori.Session, moved bool, err error) {
	script := &r.request
	if session.WaitsForAnswer() && len(script.Answers) > 0 {
		answer := chidori.Answer{Response: script.Answers[0]}
		script.Answers = script.Answers[1:]
		r.say("Answering a question.")
		after, err = r.backend.answer(ctx, session, answer)
		return after, true, err
	}
	if target := session.PendingApproval.Target; session.Status == chidori.AwaitingApproval && slices.Contains(script.Approvals, target) {
		r.say("Approving %s.", target)
		after, err = r.backend.decide(ctx, session, chidori.Decision{Allow: true})
		return after, true, err
	}
	if session.PendingSeq == r.signalled {
		return session, false, nil
	}
	signal, ok := r.takeSignal(session.AwaitedSignals())
	if !ok {
		return session, false, nil
	}
	r.signalled = session.PendingSeq
	delivery, err := r.backend.signal(ctx, session, signal)
	if delivery.Woken == nil {
		return session, false, err
	}
	return *delivery.Woken, true, err
}

// takeSignal removes from the script the first signal that is awaited.
func (r *run) takeSignal(awaited []string) (execution.Signal, bool) {
	i := slices.IndexFunc(r.request.Signals, func(s execution.Signal) bool { return slices.Contains(awaited, s.Name) })
	if i < 0 {
		return execution.Signal{}, false
	}
	signal := r.request.Signals[i]
	r.request.Signals = slices.Delete(r.request.Signals, i, i+1)
	r.say("Sending the signal %s.", signal.Name)
	return signal, true
}

func (r *run) Abandon(ctx context.Context, reason string) string {
	if !r.begun {
		return "It was never started."
	}
	session, err := r.backend.client.Session(ctx, r.id)
	switch {
	case errors.Is(err, chidori.ErrNoSession):
		return mayStillSpend(r.id) + " The server will not list it, or count what it spent."
	case err == nil && session.Status.Finished():
		return fmt.Sprintf("It has since finished as %s.", statusOf(session))
	case err == nil:
		_, err = r.backend.client.Cancel(ctx, r.id, chidori.Cancellation{Reason: reason})
	}
	switch {
	case err != nil:
		return fmt.Sprintf("%s It could not be marked as cancelled either: %s.", mayStillSpend(r.id), strings.TrimSuffix(err.Error(), "."))
	case r.parked && session.AwaitedSignals() != nil:
		return fmt.Sprintf("It was waiting for %s, and was cancelled.", execution.DescribeWaits(waits(session)))
	case r.busy:
		return "It is marked as cancelled. " + mayStillSpend(r.id)
	}
	return "It was cancelled."
}

func (r *run) say(format string, args ...any) {
	if r.progress != nil {
		r.progress(fmt.Sprintf(format, args...))
	}
}
