package typed

import (
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/provider/core"
)

// Definition builds the agent from arguments that are known and have their defaults.
func Definition(arguments core.Object) (*agent.Definition, error) {
	var e encoder
	config := document.NewObject()
	e.object(root, arguments, nil, config)
	if err := e.findings.Err(); err != nil {
		return nil, err
	}
	return agent.FromConfig(withRolesLifted(config), func(path document.Path) string {
		return argumentPath(root, config, listedPath(config, path), nil).String()
	})
}

// Known reports whether every argument is known.
func Known(arguments core.Object) bool {
	return !slices.ContainsFunc(root, func(f field) bool { return !arguments[f.name].IsFullyKnown() })
}

type encoder struct{ findings finding.List }

func (e *encoder) fail(at document.Path, problem string) {
	e.findings.Errorf(at.String(), invalidArguments, "At %s: %s.", at, problem)
}

func (e *encoder) object(fields []field, object core.Object, at document.Path, into *document.Value) {
	for _, f := range fields {
		switch value := object[f.name]; {
		case value.IsNull():
		case f.kind == block:
			e.block(f, value, at, into)
		case f.kind == blocks:
			list := &document.Value{Kind: document.List}
			for i, instance := range f.instances(value) {
				list.Items = append(list.Items, document.NewObject())
				e.object(f.fields, core.Attributes(instance), f.instancePath(at, i), list.Items[i])
			}
			e.put(f, list, at, into)
		default:
			if f.impliedType != "" {
				into.Set("type", document.NewString(f.impliedType))
			}
			e.put(f, e.value(f, value, at), at, into)
		}
	}
}

func (e *encoder) block(f field, value tftypes.Value, at document.Path, into *document.Value) {
	if f.tagKey != "" {
		into.Set(f.tagKey, document.NewString(f.name))
	}
	own := reach(into, f.key)
	if f.switchesOn {
		own.Set("enabled", document.NewBool(true))
	}
	e.object(f.fields, core.Attributes(value), at.Key(f.name), own)
}

func (e *encoder) put(f field, value *document.Value, at document.Path, into *document.Value) {
	if value == nil || value.IsEmpty() && (f.isCollection() || f.kind == blocks) {
		return
	}
	last := len(f.key) - 1
	parent := reach(into, f.key[:last])
	switch earlier := parent.Get(f.key[last]); {
	case !parent.Is(document.Object):
		e.fail(at.Key(f.name), "give only one of "+f.key[0]+" and "+f.name)
	case earlier != nil && f.kind == sensitiveHeaders:
		for _, m := range value.Members {
			if slices.ContainsFunc(earlier.Members, func(plain document.Member) bool { return strings.EqualFold(plain.Key, m.Key) }) {
				e.fail(at.Key(f.name), "the header "+m.Key+" is in headers too")
			}
		}
		earlier.Members = append(earlier.Members, value.Members...)
	default:
		parent.Set(f.key[last], value)
	}
}

// reach returns the object below the keys, making it if need be.
func reach(object *document.Value, keys []string) *document.Value {
	for _, key := range keys {
		if object.Get(key) == nil {
			object.Set(key, document.NewObject())
		}
		object = object.Get(key)
	}
	return object
}

func (e *encoder) value(f field, value tftypes.Value, at document.Path) *document.Value {
	if f.kind != jsonObject && f.kind != childDefinition {
		return toDocument(value)
	}
	parsed, err := document.Parse(core.Plain[string](value))
	switch {
	case err != nil:
		e.fail(at.Key(f.name), "this cannot be read as JSON or YAML: "+err.Error())
	case !parsed.Is(document.Object):
		e.fail(at.Key(f.name), "this must hold an object, as jsonencode({ ... }) makes one, but it holds "+parsed.Kind.String())
	default:
		return parsed
	}
	return nil
}

// toDocument leaves out the nulls in a collection, which is how HCL writes an element that is not wanted.
func toDocument(value tftypes.Value) *document.Value {
	switch value.Type().(type) {
	case tftypes.List:
		list := &document.Value{Kind: document.List}
		for _, item := range core.Plain[[]tftypes.Value](value) {
			if !item.IsNull() {
				list.Items = append(list.Items, toDocument(item))
			}
		}
		return list
	case tftypes.Map:
		object, elements := document.NewObject(), core.Attributes(value)
		for _, key := range slices.Sorted(maps.Keys(elements)) {
			if !elements[key].IsNull() {
				object.Members = append(object.Members, document.Member{Key: key, Value: toDocument(elements[key])})
			}
		}
		return object
	}
	if n := new(big.Float); value.Type().Is(tftypes.Number) && value.As(n) == nil {
		f, _ := n.Float64()
		return &document.Value{Kind: document.Number, Text: strconv.FormatFloat(f, 'f', -1, 64)}
	}
	if value.Type().Is(tftypes.Bool) {
		return document.NewBool(core.Plain[bool](value))
	}
	return document.NewString(core.Plain[string](value))
}

// argumentPath translates a path in the config into the one that the user wrote, as far as there is one.
func argumentPath(fields []field, config *document.Value, path, at document.Path) document.Path {
	for _, f := range fields {
		rest, below := cutKeys(path, f.key)
		if !below || f.tagKey != "" && config.Get(f.tagKey).Str() != f.name {
			continue
		}
		own := config.Get(f.key...)
		switch {
		case f.kind == block && f.tagKey != "":
			// A type's block shares its object with the parent's arguments.
			if inner := argumentPath(f.fields, own, rest, at.Key(f.name)); len(inner) > len(at)+1 {
				return inner
			}
		case f.kind == block:
			return argumentPath(f.fields, own, rest, at.Key(f.name))
		case f.kind == blocks && len(rest) > 0:
			return argumentPath(f.fields, own.At(rest[:1]), rest[1:], f.instancePath(at, rest[0].Index))
		default:
			return slices.Concat(at.Key(f.name), rest)
		}
	}
	return at
}

func cutKeys(path document.Path, keys []string) (rest document.Path, found bool) {
	if len(path) < len(keys) || !slices.Equal(path[:len(keys)], document.Path{}.Key(keys...)) {
		return nil, false
	}
	return path[len(keys):], true
}
