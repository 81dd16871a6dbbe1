package typed

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

// FillDefaults sets the arguments that the configuration leaves out, so that the plan shows them.
func FillDefaults(config core.Object) { fillDefaults(root, config) }

func fillDefaults(fields []field, object core.Object) {
	for _, f := range fields {
		switch value := object[f.name]; {
		case f.isBlock():
			object[f.name] = f.mapInstances(value, func(instance core.Object) { fillDefaults(f.fields, instance) })
		case !value.IsNull() || !f.hasDefault():
		case f.name == inputSchemaName:
			object[f.name] = defaultInputSchema(fields, object)
		default:
			object[f.name] = f.fromDocument(f.fallback)
		}
	}
}

func defaultInputSchema(fields []field, tool core.Object) tftypes.Value {
	for _, f := range fields {
		switch {
		case f.tagKey == "":
		case !tool[f.name].IsKnown():
			return core.Unknown(tftypes.String)
		case !tool[f.name].IsNull():
			return core.String(cmp.Or(f.inputSchema, noArguments))
		}
	}
	return core.String(noArguments)
}

// instances returns the objects of a block, be it single or repeated.
func (f field) instances(value tftypes.Value) []tftypes.Value {
	if f.kind == blocks {
		return core.Plain[[]tftypes.Value](value)
	}
	if value.IsNull() || !value.IsKnown() {
		return nil
	}
	return []tftypes.Value{value}
}

func (f field) mapInstances(value tftypes.Value, change func(core.Object)) tftypes.Value {
	var changed []tftypes.Value
	for _, instance := range f.instances(value) {
		if object := core.Attributes(instance); instance.IsKnown() {
			change(object)
			instance = object.Value(f.itemType())
		}
		changed = append(changed, instance)
	}
	switch {
	case len(changed) == 0:
		return value
	case f.kind == block:
		return changed[0]
	}
	return tftypes.NewValue(f.tfType, changed)
}

// MayKeep reports whether Terraform would accept the prior arguments as the plan for these. It does when
// the blocks match and no argument is set on one side alone.
func MayKeep(planned, prior core.Object) bool { return mayKeep(root, planned, prior) }

func mayKeep(fields []field, planned, prior core.Object) bool {
	for _, f := range fields {
		if !f.isBlock() {
			if planned[f.name].IsNull() != prior[f.name].IsNull() {
				return false
			}
			continue
		}
		ours, theirs := f.instances(planned[f.name]), f.instances(prior[f.name])
		if len(ours) != len(theirs) {
			return false
		}
		for i := range ours {
			if !mayKeep(f.fields, core.Attributes(ours[i]), core.Attributes(theirs[i])) {
				return false
			}
		}
	}
	return true
}
