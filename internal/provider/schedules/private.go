package schedules

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

func loadPrivate[T any](ctx context.Context, private core.Private, key string, diags *diag.Diagnostics) T {
	var value T
	data, more := private.GetKey(ctx, key)
	diags.Append(more...)
	if len(data) > 0 {
		if err := json.Unmarshal(data, &value); err != nil {
			diags.AddError("Cannot read the resource's private state", err.Error())
		}
	}
	return value
}

func storePrivate[T any](ctx context.Context, private core.Private, key string, value T, diags *diag.Diagnostics) {
	data, err := json.Marshal(value)
	if err != nil {
		diags.AddError("Cannot write the resource's private state", err.Error())
		return
	}
	diags.Append(private.SetKey(ctx, key, data)...)
}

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
