package conductor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"terraform-provider-agentplane/internal/transport"
)

// scheduleList is what the client remembers about the scheduler.
type scheduleList struct {
	sharedList[Schedule]

	// everListed holds the names in the list that last settled a doubtful absence.
	everListed   map[string]Schedule
	everListedMu sync.Mutex

	pauseByGET atomic.Bool
	agents     sync.Map // name to *agentProof
}

func schedulePath(parts ...string) []string {
	return append([]string{"scheduler", "schedules"}, parts...)
}

// ListSchedules returns the schedules of one workflow, or all of them if its name is empty.
func (c *Client) ListSchedules(ctx context.Context, workflow string) ([]Schedule, error) {
	request := get(schedulePath()...)
	if workflow != "" {
		request.Query = url.Values{"workflowName": {workflow}}
	}
	var schedules []Schedule
	err := c.send(ctx, request, func(reply transport.Reply) error {
		if err := transport.JSON(&schedules)(reply); err != nil || schedules != nil {
			return err
		}
		return errors.New("it is not a list")
	})
	return schedules, err
}

func (c *Client) schedulesByName(ctx context.Context) (map[string]Schedule, error) {
	schedules, err := c.ListSchedules(ctx, "")
	if err != nil {
		return nil, err
	}
	byName := make(map[string]Schedule, len(schedules))
	for _, schedule := range schedules {
		byName[schedule.Name] = schedule
	}
	return byName, nil
}

// ExpectScheduleRefreshes announces calls of RefreshSchedule, so that many go straight to the list.
func (c *Client) ExpectScheduleRefreshes(count int) { c.schedules.expect(count) }

// RefreshSchedule is GetSchedule for a read that decides no write: many share one list call.
func (c *Client) RefreshSchedule(ctx context.Context, name string) (Schedule, bool, error) {
	c.schedules.count()
	schedule, listed, err := c.schedules.lookup(ctx, name, c.schedulesByName)
	if listed || err != nil {
		return schedule, listed, err
	}
	return c.GetSchedule(ctx, name)
}

// GetSchedule asks the server now. It returns false only for a proven absence.
func (c *Client) GetSchedule(ctx context.Context, name string) (Schedule, bool, error) {
	var schedule Schedule
	err := c.send(ctx, get(schedulePath(name)...), scheduleOrNothing(&schedule))
	switch {
	case isScheduleNotFound(err, name):
		return Schedule{}, false, nil
	case err == nil && schedule.Name == "":
		return c.settleAbsence(ctx, name)
	}
	return schedule, err == nil, err
}

// settleAbsence decides what an empty 200 meant. Orkes sends one for a missing schedule, but so may
// a broken proxy, so the list must agree. One list serves for all names that neither it nor we know.
func (c *Client) settleAbsence(ctx context.Context, name string) (Schedule, bool, error) {
	c.schedules.everListedMu.Lock()
	defer c.schedules.everListedMu.Unlock()
	_, written := c.schedules.written.Load(name)
	if _, listed := c.schedules.everListed[name]; listed || written || c.schedules.everListed == nil {
		listing, err := c.schedulesByName(ctx)
		if err != nil {
			return Schedule{}, false, err
		}
		c.schedules.everListed = listing
	}
	schedule, found := c.schedules.everListed[name]
	return schedule, found, nil
}

func scheduleOrNothing(schedule *Schedule) transport.Reader {
	return func(reply transport.Reply) error {
		*schedule = Schedule{}
		body, err := io.ReadAll(reply.Body)
		if err != nil || len(bytes.TrimSpace(body)) == 0 {
			return err
		}
		return json.Unmarshal(body, schedule)
	}
}

func isScheduleNotFound(err error, name string) bool {
	return isNotFound(err, "Schedule '"+name+"' not found")
}

// SaveSchedule creates or replaces a schedule, and returns it as stored. Orkes does not say what it
// stored; the result is then false.
//
// A save that arrives twice can lose a due run or undo a pause, so it is repeated after a lost reply
// only if the caller insists.
func (c *Client) SaveSchedule(ctx context.Context, schedule Schedule, insist bool) (Schedule, bool, error) {
	body, err := json.Marshal(schedule)
	if err != nil {
		return Schedule{}, false, err
	}
	c.schedules.forget(schedule.Name)
	var reply []byte
	err = c.send(ctx, transport.Request{
		Method: http.MethodPost, Path: schedulePath(), Body: body, Idempotent: insist, RetryIf: isRateLimit,
	}, transport.Bytes(&reply))
	var stored Schedule
	return stored, err == nil && json.Unmarshal(reply, &stored) == nil && stored.Name == schedule.Name && stored.Run.Workflow != "", err
}

func isRateLimit(status *transport.StatusError) bool {
	return status.Status == http.StatusTooManyRequests
}

// DeleteSchedule succeeds also if there is no such schedule.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	c.schedules.forget(name)
	err := c.send(ctx, transport.Request{Method: http.MethodDelete, Path: schedulePath(name), Idempotent: true}, transport.Discard)
	if isScheduleNotFound(err, name) {
		return nil
	}
	return err
}

// PauseSchedule pauses without a save. Orkes keeps no reason. Read the schedule to learn the result.
func (c *Client) PauseSchedule(ctx context.Context, name, reason string) error {
	return c.switchSchedule(ctx, name, "pause", url.Values{"reason": {reason}})
}

// ResumeSchedule ends a pause. Read the schedule to learn the result.
func (c *Client) ResumeSchedule(ctx context.Context, name string) error {
	return c.switchSchedule(ctx, name, "resume", nil)
}

func (c *Client) switchSchedule(ctx context.Context, name, verb string, query url.Values) error {
	c.schedules.forget(name)
	request := transport.Request{Method: http.MethodPut, Path: schedulePath(name, verb), Query: query, Idempotent: true}
	byGET := c.schedules.pauseByGET.Load()
	if byGET {
		request.Method = http.MethodGet
	}
	err := c.send(ctx, request, transport.Discard)
	if _, wrongVerb := transport.AsStatus(err, http.StatusMethodNotAllowed); wrongVerb && !byGET {
		c.schedules.pauseByGET.Store(true) // Orkes
		return c.switchSchedule(ctx, name, verb, query)
	}
	// Resume says "not found" also of a schedule that is not paused.
	if isScheduleNotFound(err, name) {
		return nil
	}
	return err
}

// MayBeOrkes reports whether the provider has credentials, which open-source Conductor has no use for.
func (c *Client) MayBeOrkes() bool { return c.credentials.Key != "" || c.credentials.Token != "" }
