package direct

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

// fillBlocks makes each null list of blocks an empty one, as Terraform demands, and reports whether there was any.
func fillBlocks(object core.Object) (changed bool) {
	for name, value := range object {
		if filled, ok := withBlocksFilled(value); ok {
			object[name], changed = filled, true
		}
	}
	return changed
}

func withBlocksFilled(value tftypes.Value) (_ tftypes.Value, changed bool) {
	switch t := value.Type().(type) {
	case tftypes.Object:
		if object := core.Attributes(value); fillBlocks(object) {
			return object.Value(t), true
		}
	case tftypes.List:
		if _, ofBlocks := t.ElementType.(tftypes.Object); !ofBlocks {
			break
		}
		blocks := []tftypes.Value{}
		for _, block := range core.Plain[[]tftypes.Value](value) {
			filled, ok := withBlocksFilled(block)
			blocks, changed = append(blocks, filled), changed || ok
		}
		if changed || value.IsNull() {
			return tftypes.NewValue(t, blocks), true
		}
	}
	return value, false
}
