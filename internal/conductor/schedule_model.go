package conductor

import (
	"encoding/json"
	"maps"
)

// Schedule is the server's record of a schedule. A save replaces the whole record, so it carries
// along the fields that it does not name.
type Schedule struct {
	Name string `json:"name"`
	Cron string `json:"cronExpression"`
	Zone string `json:"zoneId"`
	// Crons, unless it is empty, overrides Cron and Zone.
	Crons        []ScheduleCron `json:"cronSchedules"`
	Catchup      bool           `json:"runCatchupScheduleInstances"`
	StartTime    *int64         `json:"scheduleStartTime"`
	EndTime      *int64         `json:"scheduleEndTime"`
	Paused       bool           `json:"paused"`
	PausedReason string         `json:"pausedReason"`
	Description  string         `json:"description"`
	Run          ScheduledRun   `json:"startWorkflowRequest"`

	stored rawFields
}

// ScheduleCron is one of several expressions of a schedule.
type ScheduleCron struct {
	Cron string `json:"cronExpression"`
	Zone string `json:"zoneId"`
}

// ScheduledRun is what a schedule starts.
type ScheduledRun struct {
	Workflow      string          `json:"name"`
	CorrelationID string          `json:"correlationId"`
	Input         json.RawMessage `json:"input"`

	stored rawFields
}

// Retarget points the run at another workflow. A pinned version or an inline definition belongs to
// the old one, and would go on deciding what runs.
func (r *ScheduledRun) Retarget(workflow string) {
	if r.Workflow != workflow {
		r.Workflow, r.stored = workflow, maps.Clone(r.stored)
		delete(r.stored, "version")
		delete(r.stored, "workflowDef")
	}
}

// These have the fields without the methods.
type (
	scheduleFields     Schedule
	scheduledRunFields ScheduledRun
)

// UnmarshalJSON implements json.Unmarshaler.
func (s *Schedule) UnmarshalJSON(data []byte) error {
	return decodeKeeping(data, (*scheduleFields)(s), &s.stored)
}

// MarshalJSON implements json.Marshaler.
func (s Schedule) MarshalJSON() ([]byte, error) { return encodeOver(s.stored, scheduleFields(s)) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *ScheduledRun) UnmarshalJSON(data []byte) error {
	return decodeKeeping(data, (*scheduledRunFields)(r), &r.stored)
}

// MarshalJSON implements json.Marshaler.
func (r ScheduledRun) MarshalJSON() ([]byte, error) {
	return encodeOver(r.stored, scheduledRunFields(r))
}

type rawFields map[string]json.RawMessage

func decodeKeeping[T any](data []byte, value *T, stored *rawFields) error {
	if err := json.Unmarshal(data, value); err != nil {
		return err
	}
	return json.Unmarshal(data, stored)
}

// encodeOver writes the value's fields over the stored ones. An empty field is removed.
func encodeOver[T any](stored rawFields, value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	fields := rawFields{}
	maps.Copy(fields, stored)
	var named rawFields
	if err := json.Unmarshal(data, &named); err != nil {
		return nil, err
	}
	for key, raw := range named {
		fields[key] = raw
		if text := string(raw); text == "null" || text == `""` {
			delete(fields, key)
		}
	}
	return json.Marshal(fields)
}
