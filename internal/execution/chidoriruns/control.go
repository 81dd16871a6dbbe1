package chidoriruns

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/finding"
)

// Respond implements execution.Backend. It resumes or approves, whichever the session waits for.
func (b *Backend) Respond(ctx context.Context, id string, response execution.Response) (execution.Receipt, error) {
	session, err := b.session(ctx, id)
	var did string
	switch {
	case err != nil:
		return execution.Receipt{}, err
	case session.Status.Finished():
		return execution.AlreadyFinished(id, statusOf(session)), nil
	case session.WaitsForAnswer() && response.Message != nil:
		did = "took the answer"
		session, err = b.answer(ctx, session, chidori.Answer{Response: *response.Message, AllowSourceChange: response.AllowSourceChange})
	case session.Status == chidori.AwaitingApproval && response.Approve != nil:
		did = "was denied " + session.PendingApproval.Target
		if *response.Approve {
			did = "was allowed " + session.PendingApproval.Target
		}
		session, err = b.decide(ctx, session, chidori.Decision{Allow: *response.Approve, AllowSourceChange: response.AllowSourceChange})
	default:
		return execution.Receipt{}, wrongResponse(session)
	}
	if err != nil {
		return execution.Receipt{}, err
	}
	return delivered(session, did), nil
}

func wrongResponse(session chidori.Session) error {
	advice := "It is running and has asked nothing yet."
	switch {
	case session.WaitsForAnswer():
		advice = "It waits for an answer in words: set message."
	case session.Status == chidori.AwaitingApproval:
		advice = "It waits for approval of " + session.PendingApproval.Target + ": set approve."
	case session.AwaitedSignals() != nil:
		advice = "It waits for " + execution.DescribeWaits(waits(session)) + ": use the agentplane_signal action."
	}
	return finding.Errorf("", "The session does not wait for this response", "Nothing was sent to session %s. %s", session.ID, advice)
}

// Signal implements execution.Backend.
func (b *Backend) Signal(ctx context.Context, id string, signal execution.Signal) (execution.Receipt, error) {
	if isNameless(signal) {
		return execution.Receipt{}, finding.Errorf("name", "The signal has no name", nameAdvice)
	}
	session, err := b.session(ctx, id)
	if err != nil {
		return execution.Receipt{}, err
	}
	if session.Status.Finished() {
		return execution.AlreadyFinished(id, statusOf(session)), nil
	}
	delivery, err := b.signal(ctx, session, signal)
	switch {
	case err != nil:
		return execution.Receipt{}, err
	case delivery.Woken != nil:
		return delivered(*delivery.Woken, "took the signal "+signal.Name), nil
	case delivery.Live:
		return execution.Receipt{Effect: execution.Queued, Message: fmt.Sprintf(
			"The signal %s was queued for session %s, which is being streamed and takes it as soon as it waits for it.", signal.Name, id)}, nil
	}
	message := fmt.Sprintf("The signal %s was queued until session %s asks for it.", signal.Name, id)
	if waiting := execution.DescribeWaits(waits(session)); waiting != "" {
		message += " The session waits for " + waiting + "."
	}
	return execution.Receipt{Effect: execution.Queued, Message: message}, nil
}

const nameAdvice = "Set name to the one that the agent passes to chidori.signal()."

func isNameless(signal execution.Signal) bool {
	return strings.TrimSpace(signal.Name) == ""
}

func delivered(session chidori.Session, did string) execution.Receipt {
	now := "has finished as " + string(statusOf(session))
	if !session.Status.Finished() {
		now = "now waits for " + execution.DescribeWaits(waits(session))
	}
	return execution.Receipt{Effect: execution.Delivered, Message: fmt.Sprintf("Session %s %s, and %s.", session.ID, did, now)}
}

// Stop implements execution.Backend. Chidori has one way to stop, so stop.Cancel makes no difference.
func (b *Backend) Stop(ctx context.Context, id string, stop execution.Stop) (execution.Receipt, error) {
	session, err := b.session(ctx, id)
	if err != nil {
		return execution.Receipt{}, err
	}
	if session.Status.Finished() {
		return execution.AlreadyFinished(id, statusOf(session)), nil
	}
	rollback, err := b.client.Cancel(ctx, id, chidori.Cancellation{Reason: stop.Reason, Compensate: stop.Compensate})
	if err != nil {
		// It may have completed meanwhile, or only the reply was lost.
		now, lookErr := b.session(ctx, id)
		switch {
		case lookErr != nil, !now.Status.Finished():
			return execution.Receipt{}, err
		case now.Status != chidori.Cancelled:
			return execution.AlreadyFinished(id, statusOf(now)), nil
		}
		rollback.Error = "the server's reply was lost"
	}
	message := fmt.Sprintf("Session %s was cancelled.", id)
	if session.Status == chidori.Running {
		message += " " + mayStillSpend(id)
	}
	if stop.Compensate {
		if trouble := rollbackTrouble(rollback); trouble != "" {
			return execution.Receipt{}, finding.Errorf("compensate", "The undo steps are not known to be done", "%s %s", message, trouble)
		}
		message += fmt.Sprintf(" Undo steps run: %d.", len(rollback.Outcomes))
	}
	return execution.Receipt{Effect: execution.Delivered, Message: message}, nil
}

func rollbackTrouble(rollback chidori.Rollback) string {
	if !rollback.Ran {
		return "The server did not confirm its undo steps: " + rollback.Note + rollback.Error + "."
	}
	var failures []string
	for _, outcome := range rollback.Outcomes {
		if outcome.Error != "" {
			failures = append(failures, fmt.Sprintf("The undo step %q failed: %s", outcome.Name, outcome.Error))
		}
	}
	return strings.Join(failures, "\n")
}

func mayStillSpend(id string) string {
	return "Chidori cannot stop code that is running, so session " + id + " may still be spending."
}
