package direct

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/provider/core"
)

// GetModel fills a struct of framework values by its tfsdk tags, and gives nil for no object. The framework's own
// Get compiles a regular expression for every field.
func GetModel[Model any](ctx context.Context, object core.Object) *Model {
	if object == nil {
		return nil
	}
	model := new(Model)
	for field, into := range reflect.ValueOf(model).Elem().Fields() {
		value, _ := must(types.DynamicType.ValueFromTerraform(ctx, object[field.Tag.Get("tfsdk")])).(types.Dynamic)
		into.Set(reflect.ValueOf(value.UnderlyingValue()))
	}
	return model
}

// SetModel is the reverse of GetModel.
func SetModel[Model any](ctx context.Context, object core.Object, model *Model) {
	for field, from := range reflect.ValueOf(model).Elem().Fields() {
		value, _ := reflect.TypeAssert[attr.Value](from)
		object[field.Tag.Get("tfsdk")] = must(value.ToTerraformValue(ctx))
	}
}

// must is for conversions whose types the schema has fixed, so that only a mistake in this provider could fail them.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
