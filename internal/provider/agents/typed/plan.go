package typed

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/provider/core"
)

// FillDefaults sets the arguments that the configuration leaves out, so that the plan shows them.
func FillDefaults(config core.Object) { fillDefaults(root, config) }

func fillDefaults(fields []field, object core.Object) {
	for _, f := range fields {
		switch value := object[f.name]; {
		case f.isBlock():
			object[f.name] = f.mapInstances(value, func(_ int, instance core.Object) { fillDefaults(f.fields, instance) })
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

func (f field) mapInstances(value tftypes.Value, change func(int, core.Object)) tftypes.Value {
	var changed []tftypes.Value
	for i, instance := range f.instances(value) {
		if object := core.Attributes(instance); instance.IsKnown() {
			change(i, object)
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

// KeepSpelling plans no change for a document, a number or a collection that means what the prior one does. It looks
// at each argument alone, so what it plans still holds at apply, when the others have become known.
func KeepSpelling(planned, prior core.Object) {
	keepWhere(root, planned, prior, func(f field, ours, theirs tftypes.Value) bool {
		if f.kind != jsonObject && f.kind != childDefinition && f.kind != number && !f.isCollection() {
			return false
		}
		meaning := f.meaning(ours)
		return meaning != nil && document.Equal(meaning, f.meaning(theirs))
	})
}

// KeepReencoded does the same for texts that are the prior ones passed through jsonencode, and reports whether there are any.
func KeepReencoded(planned, prior core.Object) (kept bool) {
	keepWhere(root, planned, prior, func(f field, ours, theirs tftypes.Value) bool {
		reencoded := f.kind == text && document.IsReencoded(core.Plain[string](ours), core.Plain[string](theirs))
		kept = kept || reencoded
		return reencoded
	})
	return kept
}

func keepWhere(fields []field, planned, prior core.Object, same func(f field, ours, theirs tftypes.Value) bool) {
	for _, f := range fields {
		ours, theirs := planned[f.name], prior[f.name]
		switch {
		case ours.IsNull() || theirs.IsNull():
		case f.isBlock():
			priors := f.instances(theirs)
			planned[f.name] = f.mapInstances(ours, func(i int, instance core.Object) {
				if i < len(priors) {
					keepWhere(f.fields, instance, core.Attributes(priors[i]), same)
				}
			})
		case ours.IsFullyKnown() && same(f, ours, theirs):
			planned[f.name] = theirs
		}
	}
}

// MayKeep reports whether the prior arguments can stand as the plan for these. Terraform accepts that when
// the blocks match and no argument is set on one side alone, but a header that changes its
// sensitivity has to move in the state too.
func MayKeep(planned, prior core.Object) bool { return mayKeep(root, planned, prior) }

func mayKeep(fields []field, planned, prior core.Object) bool {
	for _, f := range fields {
		if !f.isBlock() {
			if planned[f.name].IsNull() != prior[f.name].IsNull() || f.kind == sensitiveHeaders && (inClear(planned, prior) || inClear(prior, planned)) {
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

// inClear reports that a sensitive header of the block is among the other's plain ones, and not masked.
func inClear(block, other core.Object) bool {
	plain := core.Attributes(other[plainHeaders.name])
	for name, value := range core.Attributes(block[secretHeaders.name]) {
		if !value.IsNull() && value.Equal(plain[name]) {
			return true
		}
	}
	return false
}
