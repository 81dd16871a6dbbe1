package execution

import (
	"context"
	"encoding/json"
)

// Backend is a server that runs agents. An unknown id gives a *NotFoundError. An error about one
// argument is a finding whose field is that argument's name in Terraform.
type Backend interface {
	// Get reads one run. Usage that cannot be read is a gap in the ledger, not an error.
	Get(ctx context.Context, id string) (Detail, error)
	// List finds top-level runs, newest first.
	List(ctx context.Context, query Query) (Listing, error)
	// UsageOf counts the given runs with their children, each model call once.
	UsageOf(ctx context.Context, ids []string) (Ledger, error)
	// UsageIn counts the top-level runs that the filter selects, with their children.
	UsageIn(ctx context.Context, filter Filter) (Ledger, error)

	// NewRun prepares a run and sends nothing.
	NewRun(request Request, observer Observer) Run

	// Respond answers what the run or a child waits for. It never sends the answer twice.
	Respond(ctx context.Context, id string, response Response) (Receipt, error)
	// Signal passes a message to a run.
	Signal(ctx context.Context, id string, signal Signal) (Receipt, error)
	// Stop ends a run.
	Stop(ctx context.Context, id string, stop Stop) (Receipt, error)
}

// Filter selects top-level runs.
type Filter struct {
	// Agents are exact names. Nil means every agent; an empty list means none.
	Agents []string
	// Window bounds the time at which a run started.
	Window Window
}

// Query asks for a list of runs.
type Query struct {
	Filter
	// Status is empty for any.
	Status Status
	// Limit is the most runs to return, and at least 1.
	Limit int
}

// Listing is the answer to a Query.
type Listing struct {
	Executions []Summary
	// Total counts the matches, listed or not.
	Total int
	// Gaps say why there may be more matches than Total, as in Ledger.Gaps.
	Gaps []string
}

// Truncated reports that runs which match may be missing from the list.
func (l Listing) Truncated() bool {
	return l.Total > len(l.Executions) || len(l.Gaps) > 0
}

// Request says what to run.
type Request struct {
	// Agent is optional on Chidori.
	Agent string
	// Prompt and Context, a JSON object, are for Conductor.
	Prompt  string
	Context json.RawMessage
	// Input is for Chidori. Like Context, it is nil when not given.
	Input json.RawMessage

	// The rest is for Chidori. Answers, Approvals and Signals carry a run through its pauses.
	PolicyProfile string
	Answers       []string
	// Approvals are the kinds of call to allow, such as workspace:write.
	Approvals []string
	Signals   []Signal
}

// Observer is how a run reports to whoever waits for it. Its functions may be called from any goroutine.
type Observer struct {
	// Progress shows one line to the user. It is nil when nobody watches, so no stream is needed.
	Progress func(line string)
	// Wake asks for Observe to be called now rather than at the next poll. It never blocks.
	Wake func()
}

// Run is one attempt to run an agent. Its methods are called from one goroutine.
type Run interface {
	// ID is known before Start, so that a run can be named even if its start gets no reply.
	ID() string
	// Start starts the run at most once, and may block until the run pauses or ends. Its context
	// lasts for the whole wait, so a stream may stay open on it.
	Start(ctx context.Context) error
	// Observe returns the run as it stands, after giving it any scripted answer that is due.
	Observe(ctx context.Context) (Execution, error)
	// Abandon is called, on a fresh context, when the wait ends before the run does, or Start was cut
	// off or got no reply. It stops the run if the server can, and says in whole sentences what became of it.
	Abandon(ctx context.Context, reason string) string
}

// Response answers a wait. Approve, Message or Body is set; Reason and Body may go with Approve.
type Response struct {
	Approve *bool
	Reason  string
	Message *string
	// Body is a JSON object, for Conductor.
	Body json.RawMessage
	// AllowSourceChange lets a Chidori session go on although its agent was edited while it waited.
	AllowSourceChange bool
}

// Signal is a message for a run: Message on Conductor, the other fields on Chidori.
type Signal struct {
	Message       string
	Name          string
	Payload, From json.RawMessage
	// AllowSourceChange is as in Response.
	AllowSourceChange bool
}

// Stop says how to end a run.
type Stop struct {
	// Cancel ends it at once rather than after its current turn.
	Cancel bool
	Reason string
	// Compensate also runs the undo steps that a Chidori agent registered.
	Compensate bool
}

// Effect is what came of a response, signal or stop.
type Effect int

// The effects. The user sees Unchanged as a warning.
const (
	// Delivered means that the run has it.
	Delivered Effect = iota
	// Queued means that the server keeps it until the run asks.
	Queued
	// Unchanged means that nothing was done, as on a finished run.
	Unchanged
)

// Receipt reports a response, signal or stop.
type Receipt struct {
	Effect Effect
	// Message tells the user what happened, in whole sentences and without the run's private data.
	Message string
}

// AlreadyFinished is the receipt for a run that had ended before anything was sent.
func AlreadyFinished(id string, status Status) Receipt {
	return Receipt{Effect: Unchanged, Message: "Execution " + id + " has already finished as " + string(status) + ", so nothing was changed."}
}
