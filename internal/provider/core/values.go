package core

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Object is the attributes of a Terraform object, for code that is driven by a table or must be quick.
type Object map[string]tftypes.Value

// Attributes returns a copy of an object's attributes or a map's elements; none if it is null or unknown.
func Attributes(value tftypes.Value) Object {
	return maps.Clone(Plain[map[string]tftypes.Value](value))
}

// Plain returns a value's content, and the zero value if it is null, unknown or missing.
func Plain[T string | bool | []tftypes.Value | map[string]tftypes.Value](value tftypes.Value) (content T) {
	if value.IsKnown() && !value.IsNull() {
		// The schema has fixed the type, so only a mistake in this provider could fail here.
		if err := value.As(&content); err != nil {
			panic(err)
		}
	}
	return content
}

// String returns a known string.
func String(text string) tftypes.Value { return tftypes.NewValue(tftypes.String, text) }

// OptionalString is null for "".
func OptionalString(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// StringList is the type of Strings.
var StringList = tftypes.List{ElementType: tftypes.String}

// Strings returns a known list, which is empty and not null for nil.
func Strings(texts []string) tftypes.Value {
	items := make([]tftypes.Value, len(texts))
	for i, text := range texts {
		items[i] = String(text)
	}
	return tftypes.NewValue(StringList, items)
}

// Texts returns the known elements of a list or set of strings.
func Texts(value tftypes.Value) (texts []string) {
	for _, element := range Plain[[]tftypes.Value](value) {
		if element.IsKnown() {
			texts = append(texts, Plain[string](element))
		}
	}
	return texts
}

// Unknown returns a value that is known only after apply.
func Unknown(t tftypes.Type) tftypes.Value { return tftypes.NewValue(t, tftypes.UnknownValue) }

// Known reports whether every attribute is wholly known.
func (o Object) Known() bool {
	for _, value := range o {
		if !value.IsFullyKnown() {
			return false
		}
	}
	return true
}

// Value turns the attributes back into an object.
func (o Object) Value(t tftypes.Type) tftypes.Value {
	return tftypes.NewValue(t, map[string]tftypes.Value(o))
}
