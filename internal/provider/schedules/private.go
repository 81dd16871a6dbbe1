package schedules

import "terraform-provider-agentplane/internal/schedule"

// memory is what a schedule keeps in private state.
type memory struct {
	// Imported holds until the first update. Until then, paused only mirrors the server.
	Imported      bool `json:"imported,omitempty"`
	UnmarkedPause bool `json:"unmarked_pause,omitempty"`
	// GuardPause is set in the plan of a create that leaves paused out. A replacement hands it to Delete.
	GuardPause bool `json:"guard_pause,omitempty"`
}

const memoryKey = "schedule"

func (m memory) pause(state *scheduleModel) schedule.PauseRecord {
	return schedule.PauseRecord{Enforced: state.Paused.ValueBool() && !m.Imported, Unmarked: m.UnmarkedPause}
}
