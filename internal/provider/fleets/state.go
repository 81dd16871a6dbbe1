package fleets

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/provider/direct"
	"terraform-provider-agentplane/internal/schedule"
)

// private is the fleet's private state. Terraform withholds it from the deletion of a tainted fleet, so the
// attributes alone must say what there is to delete.
type private struct {
	// Agents is by name.
	Agents map[string]privateAgent `json:"agents,omitempty"`
	// UnmarkedPauses is by schedule; see schedule.PauseRecord.
	UnmarkedPauses map[string]bool `json:"unmarked_pauses,omitempty"`

	// The rest is only ever in a plan. Terraform plans a replacement twice, handing the first call's private
	// state to the second, and the second's to the deletion of the old fleet.
	PlannedIn json.RawMessage `json:"planned_in,omitempty"`
	Successor successor       `json:"successor,omitzero"`
}

type privateAgent struct {
	Workflows map[string]agent.Seen `json:"workflows"`
	Drift     []string              `json:"drift,omitempty"`
}

// successor is what the deletion of a fleet must know of the one that replaces it.
type successor struct {
	Release     []string `json:"release,omitempty"`
	UnsetPauses []string `json:"unset_pauses,omitempty"`
}

// saved is a fleet as Terraform holds it. Its attributes are nil if there is none.
type saved struct {
	attributes core.Object
	private    private
	state      fleet.State
}

func load(encoded *tfprotov6.DynamicValue, encodedPrivate []byte) (s saved, err error) {
	if s.attributes, err = direct.Decode(encoded, fleetType); err != nil {
		return s, err
	}
	if len(encodedPrivate) > 0 {
		if err := json.Unmarshal(encodedPrivate, &s.private); err != nil {
			return s, fmt.Errorf("reading the fleet's private state: %w", err)
		}
	}
	s.state = fleet.State{
		Agents: map[string]fleet.Agent{}, Schedules: map[string]fleet.Schedule{},
		AllowExpansion: core.Plain[bool](s.attributes[expansionAttribute]),
	}
	texts := elements(s.attributes[fleet.ArgAgents])
	for label, element := range elements(s.attributes[deploymentsAttribute]) {
		deployment := elements(element)
		name := core.Plain[string](deployment[nameAttribute])
		s.state.Agents[label] = fleet.Agent{
			Text: core.Plain[string](texts[label]), Drift: s.private.Agents[name].Drift,
			Record: agent.Record{
				Name: name, Fingerprint: core.Plain[string](deployment[fingerprintAttribute]),
				Workers: core.Texts(deployment[workersAttribute]), Workflows: s.private.Agents[name].Workflows,
			},
		}
	}
	reasons := elements(s.attributes[pausedAttribute])
	for name, element := range elements(s.attributes[fleet.ArgSchedules]) {
		var held fleet.Schedule
		held.Arguments, _ = readArguments(element)
		if reason, paused := reasons[name]; paused {
			held.Pause = &fleet.Pause{Reason: core.Plain[string](reason), Unmarked: s.private.UnmarkedPauses[name]}
		}
		s.state.Schedules[name] = held
	}
	return s, nil
}

// store encodes a state. The given attributes supply the settings, and say where the user wrote null.
func store(state fleet.State, attributes core.Object) (*tfprotov6.DynamicValue, []byte, error) {
	hidden := private{Agents: map[string]privateAgent{}, UnmarkedPauses: map[string]bool{}}
	texts, deployments := core.Object{}, core.Object{}
	for label, a := range state.Agents {
		texts[label], deployments[label] = core.String(a.Text), deploymentValue(a.Record, true)
		hidden.Agents[a.Record.Name] = privateAgent{Workflows: a.Record.Workflows, Drift: a.Drift}
	}
	schedules, reasons, written := core.Object{}, core.Object{}, elements(attributes[fleet.ArgSchedules])
	for name, held := range state.Schedules {
		schedules[name] = argumentsValue(held.Arguments, written[name])
		if held.Pause != nil {
			if reasons[name] = core.String(held.Pause.Reason); held.Pause.Unmarked {
				hidden.UnmarkedPauses[name] = true
			}
		}
	}
	attributes = maps.Clone(attributes)
	if len(texts) > 0 || !attributes[fleet.ArgAgents].IsNull() {
		attributes[fleet.ArgAgents] = texts.Value(stringMap)
	}
	if len(schedules) > 0 || !attributes[fleet.ArgSchedules].IsNull() {
		attributes[fleet.ArgSchedules] = schedules.Value(schedulesType)
	}
	attributes[expansionAttribute] = tftypes.NewValue(tftypes.Bool, state.AllowExpansion)
	attributes[deploymentsAttribute] = deployments.Value(deploymentsType)
	attributes[pausedAttribute] = reasons.Value(stringMap)
	attributes[driftAttribute] = core.Strings(state.Drift())

	encoded, err := direct.Encode(attributes, fleetType)
	if err != nil {
		return nil, nil, err
	}
	encodedPrivate, err := json.Marshal(hidden)
	return encoded, encodedPrivate, err
}

// deploymentValue leaves unknown what the record lacks.
func deploymentValue(record agent.Record, complete bool) tftypes.Value {
	deployment := core.Object{workersAttribute: core.Unknown(core.StringList)}
	if complete {
		deployment[workersAttribute] = core.Strings(record.Workers)
	}
	for attribute, text := range map[string]string{nameAttribute: record.Name, fingerprintAttribute: record.Fingerprint} {
		if deployment[attribute] = core.String(text); text == "" {
			deployment[attribute] = core.Unknown(tftypes.String)
		}
	}
	return deployment.Value(deploymentType)
}

func argumentsValue(arguments schedule.Arguments, written tftypes.Value) tftypes.Value {
	values := make(core.Object, len(arguments))
	for key, value := range elements(written) {
		if value.IsNull() {
			values[key] = value
		}
	}
	for key, text := range arguments {
		values[key] = core.String(text)
	}
	return values.Value(stringMap)
}
