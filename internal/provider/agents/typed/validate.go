package typed

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
)

const invalidArguments = "Invalid agent arguments"

// alternatives are the pairs of arguments of which a block takes one. Unless both may be left out, it needs one.
var alternatives = map[string]struct {
	a, b     string
	optional bool
}{
	"":                {"router", "router_worker", true},
	"agent_tool":      {"workflow_name", "definition", false},
	"gate":            {"text", "task_name", false},
	"planner_context": {"text", "url", false},
}

// Validate makes the checks that the schema cannot, on as much as is known.
func Validate(config core.Object) finding.List {
	var findings finding.List
	validate(root, config, nil, "", &findings)
	validateRoles(config, &findings)
	return findings
}

func validate(fields []field, object core.Object, at document.Path, blockName string, findings *finding.List) {
	var types []string
	for _, f := range fields {
		if f.tagKey != "" {
			types = append(types, f.name)
		}
		value := object[f.name]
		switch {
		case f.isBlock():
			for i, instance := range f.instances(value) {
				if instance.IsKnown() {
					validate(f.fields, core.Attributes(instance), f.instancePath(at, i), f.name, findings)
				}
			}
		case f.required && value.IsNull() && len(at) == 0:
			findings.Errorf(f.name, invalidArguments, "The argument %s must not be null.", f.name)
		case f.required && value.IsNull():
			findings.Errorf(at.String(), invalidArguments, "At %s: the argument %s is required.", at, f.name)
		case f.kind == integer && value.IsKnown() && !value.IsNull() && !isInt32(toDocument(value)):
			path := at.Key(f.name)
			findings.Errorf(path.String(), invalidArguments, "At %s: %s is not a whole number that fits 32 bits.", path, toDocument(value).Text)
		case len(f.oneOf) > 0 && value.IsKnown() && !value.IsNull() && !slices.Contains(f.oneOf, core.Plain[string](value)):
			path := at.Key(f.name)
			findings.Errorf(path.String(), invalidArguments, "At %s: %q is not one of %s.", path, core.Plain[string](value), strings.Join(f.oneOf, ", "))
		}
	}
	validateChoice(types, object, at, blockName == "guardrail", findings)
	if pair, ok := alternatives[blockName]; ok {
		validateChoice([]string{pair.a, pair.b}, object, at, !pair.optional, findings)
	}
	if blockName == membersName && core.Plain[bool](object["external"]) {
		validateExternal(object, at, findings)
	}
}

func (f field) instancePath(parent document.Path, i int) document.Path {
	if f.kind == block {
		return parent.Key(f.name)
	}
	return parent.Key(f.name).Index(i)
}

func validateChoice(names []string, object core.Object, at document.Path, needed bool, findings *finding.List) {
	var given []string
	for _, name := range names {
		if isUndecided(object[name]) {
			return
		}
		if !object[name].IsNull() {
			given = append(given, name)
		}
	}
	switch {
	case len(given) > 1:
		findings.Errorf(at.Key(given[1]).String(), invalidArguments, "At %s: give only one of %s.", at.Key(given[1]), strings.Join(given, " and "))
	case len(given) == 0 && needed:
		findings.Errorf(at.String(), invalidArguments, "At %s: give one of %s.", at, strings.Join(names, ", "))
	}
}

// isUndecided reports a value that may yet turn out to be left out. Terraform sends a single dynamic block
// whose for_each is not known as one that is there, with all that it sets unknown.
func isUndecided(value tftypes.Value) bool {
	if _, isBlock := value.Type().(tftypes.Object); !isBlock || !value.IsKnown() {
		return !value.IsKnown()
	}
	for _, attribute := range core.Attributes(value) {
		if attribute.IsKnown() && !attribute.IsNull() {
			return false
		}
	}
	return !value.IsFullyKnown()
}

// validateExternal refuses what the server would store and ignore, since the named agent has its own.
func validateExternal(subAgent core.Object, at document.Path, findings *finding.List) {
	for _, name := range []string{"instructions", "tool", "guardrail"} {
		value := subAgent[name]
		isSet := !value.IsNull()
		if name != "instructions" {
			isSet = len(tools.instances(value)) > 0
		}
		if isSet && value.IsKnown() {
			findings.Errorf(at.Key(name).String(), invalidArguments,
				"At %s: an external sub-agent runs as it is deployed, so %s would have no effect here.", at, name)
		}
	}
}
