package fleets

import (
	"math"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/fleet"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

func elements(value tftypes.Value) map[string]tftypes.Value {
	return core.Plain[map[string]tftypes.Value](value)
}

// readConfig fills in the defaults and converts the arguments. A setting that is not known yet is read as
// allowing everything, since Terraform plans again before it applies.
func readConfig(arguments core.Object) (fleet.Config, finding.List) {
	for name, value := range defaults {
		if arguments[name].IsNull() {
			arguments[name] = value
		}
	}
	allows := func(name string) bool { return !arguments[name].IsKnown() || core.Plain[bool](arguments[name]) }
	config := fleet.Config{
		Adopt: allows(adoptAttribute), AllowExpansion: allows(expansionAttribute), Release: readRelease(arguments),
		Unknown: fleet.Unknown{Release: !arguments[fleet.ArgRelease].IsFullyKnown()},
	}
	var findings finding.List
	config.MaxDeletions = readLimit(arguments[fleet.ArgMaxDeletions], &findings)
	readAgents(arguments[fleet.ArgAgents], &config, &findings)
	readSchedules(arguments[fleet.ArgSchedules], &config, &findings)
	return config, findings
}

func readLimit(value tftypes.Value, findings *finding.List) int {
	var number big.Float
	if value.As(&number) != nil {
		return math.MaxInt32
	}
	if !number.IsInt() || number.Sign() < 0 {
		findings.Errorf(fleet.ArgMaxDeletions, "Invalid max_deletions", "It must be a whole number, 0 or more, not %s.", number.String())
		return math.MaxInt32
	}
	limit, _ := number.Int64()
	return int(min(limit, math.MaxInt32))
}

func readRelease(arguments core.Object) []string { return core.Texts(arguments[fleet.ArgRelease]) }

func readAgents(value tftypes.Value, config *fleet.Config, findings *finding.List) {
	config.Agents, config.Unknown.Agents, config.Unknown.AllAgents = map[string]string{}, map[string]bool{}, !value.IsKnown()
	for label, text := range elements(value) {
		config.Agents[label] = core.Plain[string](text)
		if isMissing(fleet.ArgAgents, label, text, findings) {
			config.Unknown.Agents[label] = true
		}
	}
}

func readSchedules(value tftypes.Value, config *fleet.Config, findings *finding.List) {
	config.Schedules, config.Unknown.AllSchedules = map[string]schedule.Arguments{}, !value.IsKnown()
	config.Unknown.Schedules, config.Unknown.Arguments = map[string]bool{}, map[string][]string{}
	for name, element := range elements(value) {
		arguments, unknown := readArguments(element)
		if config.Schedules[name] = arguments; unknown != nil {
			config.Unknown.Arguments[name] = unknown
		}
		if isMissing(fleet.ArgSchedules, name, element, findings) {
			config.Unknown.Schedules[name] = true
		}
	}
}

// readArguments takes a null argument for one left out, as Terraform does.
func readArguments(value tftypes.Value) (arguments schedule.Arguments, unknown []string) {
	arguments = schedule.Arguments{}
	for key, argument := range elements(value) {
		if !argument.IsKnown() {
			unknown = append(unknown, key)
		} else if !argument.IsNull() {
			arguments[key] = core.Plain[string](argument)
		}
	}
	return arguments, unknown
}

// isMissing reports an element that is not known yet, or null, which is an error.
func isMissing(argument, key string, element tftypes.Value, findings *finding.List) bool {
	if element.IsNull() {
		field := fleet.Field(argument, key)
		findings.Errorf(field, "Null in the fleet", "%s is null. To leave it out, filter the for expression with if.", field)
	}
	return element.IsNull() || !element.IsKnown()
}
