package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-agentplane/internal/finding"
)

// gracePeriod is how long writes that are under way may go on after Ctrl-C, so that their outcome is known.
var gracePeriod = 2 * time.Second

const (
	// parallelDeploys is below the limit of other writes: on SQLite, deploys that collide sleep for seconds inside the server.
	parallelDeploys = 16
	// maxFailures ends a run against a server that fails every write, rather than wait out the retries of each.
	maxFailures = 10
)

// Failure is a request about one object that the server did not serve.
type Failure struct {
	// Summary names the operation and the object.
	Summary string
	Err     error
}

// Result is what an apply or a destroy did.
type Result struct {
	// State is what the fleet has now, whether or not all went well.
	State    State
	Findings finding.List
	Failures []Failure
	// Done means that all went well.
	Done bool
	// adopted is the part of State that was on the server before.
	adopted Names
}

// Made is the state without what this apply adopted.
func (r Result) Made() State { return r.State.Without(r.adopted) }

// run carries out writes in parallel, and keeps account of them.
type run struct {
	Server
	// interrupted is closed by Ctrl-C, a little before the context of the writes ends.
	interrupted <-chan struct{}

	mu sync.Mutex
	// agents is by name.
	agents    map[string]Agent
	schedules map[string]Schedule
	result    Result
	// incomplete means that a write failed or was left out.
	incomplete bool
}

func (s Server) start(ctx context.Context, prior State) (*run, context.Context, context.CancelFunc) {
	r := &run{Server: s, interrupted: ctx.Done(), agents: prior.agentsByName(), schedules: make(map[string]Schedule, len(prior.Schedules))}
	maps.Copy(r.schedules, prior.Schedules)
	writes, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, cancel) })
	return r, writes, func() { stop(); cancel() }
}

// each calls write for the keys in parallel, until the run is interrupted or has failed too often. A write that
// has only reads left may call done early, to let the next begin.
func (r *run) each(keys []string, limit int, write func(key string, done func())) {
	var group sync.WaitGroup
	turns := make(chan struct{}, limit)
	for _, key := range keys {
		if turns <- struct{}{}; !r.mayGoOn() {
			break
		}
		group.Go(func() {
			done := sync.OnceFunc(func() { <-turns })
			defer done()
			write(key, done)
		})
	}
	group.Wait()
}

func (r *run) mayGoOn() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.interrupted:
	default:
		if len(r.result.Failures) < maxFailures {
			return true
		}
	}
	r.incomplete = true
	return false
}

// note takes in the outcome of one write. The caller holds the lock.
func (r *run) note(argument, key, summary string, warnings finding.List, err error) {
	refusals, failure := sift(err)
	r.result.Findings = append(r.result.Findings, About(argument, key, slices.Concat(warnings, refusals))...)
	if failure != nil {
		r.result.Failures = append(r.result.Failures, Failure{Summary: summary, Err: failure})
	}
	r.incomplete = r.incomplete || err != nil
}

// finish files each agent under the label that labels gives its name, or else under the one that it had.
func (r *run) finish(prior State, labels map[string]string) Result {
	state := State{Agents: make(map[string]Agent, len(r.agents)), Schedules: r.schedules, AllowExpansion: prior.AllowExpansion}
	for name, label := range labels {
		if a, present := r.agents[name]; present {
			state.Agents[label] = a
		}
	}
	for _, label := range sortedKeys(prior.Agents) {
		name := prior.Agents[label].Record.Name
		_, filed := labels[name]
		if a, present := r.agents[name]; present && !filed {
			// The label may have passed to another agent before this one could be deleted.
			for state.Agents[label].Record.Name != "" {
				label += " (" + name + ")"
			}
			state.Agents[label] = a
		}
	}
	slices.SortStableFunc(r.result.Findings, func(a, b finding.Finding) int { return strings.Compare(a.Field, b.Field) })
	slices.SortFunc(r.result.Failures, func(a, b Failure) int { return strings.Compare(a.Summary, b.Summary) })
	r.result.State, r.result.Done = state, !r.incomplete
	return r.result
}
