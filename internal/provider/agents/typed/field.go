// Package typed is the table of agentplane_deployment's arguments. The schema, the defaults, the checks
// and the conversions to and from a definition are all derived from it, so they cannot disagree.
package typed

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/document"
)

type kind uint8

const (
	text kind = iota
	integer
	number
	boolean
	texts
	textLists
	headers
	sensitiveHeaders
	// jsonObject and childDefinition are strings that hold a document.
	jsonObject
	childDefinition
	block
	blocks
)

// field is one argument or block.
type field struct {
	name, doc string
	kind      kind
	// key leads from the enclosing object to the value. A block without one shares its parent's object.
	key      []string
	required bool
	oneOf    []string
	// fallback is used when the argument is left out; absent is what a missing key means to the server.
	fallback, absent *document.Value

	fields []field
	// tagKey names the key of the parent that this block, one of a choice, sets to its own name.
	tagKey string
	// switchesOn marks a block whose presence means "enabled": true.
	switchesOn bool
	// impliedType is the "type" that an argument gives its block.
	impliedType string
	// inputSchema is the default input_schema of a tool that has this block.
	inputSchema string

	tfType tftypes.Type
}

func newField(k kind, name, key, doc string, fields ...field) field {
	f := field{name: name, doc: doc, kind: k, fields: fields}
	if key != "" {
		f.key = strings.Split(key, ".")
	}
	switch k {
	case text, jsonObject, childDefinition:
		f.tfType = tftypes.String
	case integer, number:
		f.tfType = tftypes.Number
	case boolean:
		f.tfType = tftypes.Bool
	case texts:
		f.tfType = tftypes.List{ElementType: tftypes.String}
	case textLists:
		f.tfType = tftypes.Map{ElementType: tftypes.List{ElementType: tftypes.String}}
	case headers, sensitiveHeaders:
		f.tfType = tftypes.Map{ElementType: tftypes.String}
	case block:
		f.tfType = objectType(fields)
	case blocks:
		f.tfType = tftypes.List{ElementType: objectType(fields)}
	}
	return f
}

func objectType(fields []field) tftypes.Object {
	object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
	for _, f := range fields {
		object.AttributeTypes[f.name] = f.tfType
	}
	return object
}

func str(name, key, doc string) field     { return newField(text, name, key, doc) }
func whole(name, key, doc string) field   { return newField(integer, name, key, doc) }
func decimal(name, key, doc string) field { return newField(number, name, key, doc) }
func strs(name, key, doc string) field    { return newField(texts, name, key, doc) }
func json(name, key, doc string) field    { return newField(jsonObject, name, key, doc) }

func flag(name, key string, fallback bool, doc string) field {
	return newField(boolean, name, key, doc).or(document.NewBool(fallback))
}

func one(name, key, doc string, fields ...field) field {
	return newField(block, name, key, doc, fields...)
}

func many(name, key, doc string, fields ...field) field {
	return newField(blocks, name, key, doc, fields...)
}

func (f field) needed() field {
	f.required = true
	return f
}

func (f field) among(values ...string) field {
	f.oneOf = values
	return f
}

// or sets a default that the server shares.
func (f field) or(fallback *document.Value) field {
	f.fallback, f.absent = fallback, fallback
	return f
}

// orSDK sets the SDKs' default where the server has another.
func (f field) orSDK(sdk, server *document.Value) field {
	f.fallback, f.absent = sdk, server
	return f
}

func (f field) enabling() field {
	f.switchesOn = true
	return f
}

func (f field) ofType(name string) field {
	f.impliedType = name
	return f
}

func (f field) isBlock() bool { return f.kind == block || f.kind == blocks }

func (f field) isCollection() bool {
	return slices.Contains([]kind{texts, textLists, headers, sensitiveHeaders}, f.kind)
}

// hasDefault fields are never null in state, so that leaving one out and spelling out its default plan alike.
func (f field) hasDefault() bool {
	return f.fallback != nil || f.isCollection() && !f.required || f.name == inputSchemaName
}

// itemType is the type of one instance of a block.
func (f field) itemType() tftypes.Type {
	if list, ok := f.tfType.(tftypes.List); ok {
		return list.ElementType
	}
	return f.tfType
}
