package typed

import (
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/provider/core"
)

// Describe sets the arguments to as much of a native definition as they can hold. An argument that
// already means the same keeps its spelling.
func Describe(arguments core.Object, definition *agent.Definition) {
	d := decoder{sensitive: map[string]bool{}}
	d.noteSensitive(root, arguments)
	maps.Copy(arguments, d.object(root, withRolesListed(definition.Config()), arguments))
}

// Displaces reports that describing the server's definition would show a text of the held one at another address.
// Terraform ties sensitivity to the address, so it would print a sensitive variable's value there.
func Displaces(held, live *agent.Definition) (displaced bool) {
	ours, theirs := withRolesListed(held.Config()), withRolesListed(live.Config())
	risky := map[string]bool{}
	ours.Walk(func(path document.Path, value *document.Value) {
		if text := value.Str(); text != "" && (theirs.At(path).Str() != text || agent.LooksSecret(text)) {
			risky[text] = true
		}
	})
	theirs.Walk(func(path document.Path, value *document.Value) {
		displaced = displaced || risky[value.Str()] && ours.At(path).Str() != value.Str()
	})
	return displaced
}

// decoder knows which headers the user keeps sensitive, so that none turns plain in another tool.
type decoder struct{ sensitive map[string]bool }

func (d decoder) noteSensitive(fields []field, object core.Object) {
	for _, f := range fields {
		if f.kind == sensitiveHeaders {
			for name := range core.Attributes(object[f.name]) {
				d.sensitive[name] = true
			}
		} else if f.isBlock() {
			for _, instance := range f.instances(object[f.name]) {
				d.noteSensitive(f.fields, core.Attributes(instance))
			}
		}
	}
}

func (d decoder) object(fields []field, from *document.Value, prior core.Object) core.Object {
	object := core.Object{}
	for _, f := range fields {
		own := from.Get(f.key...)
		switch f.kind {
		case block:
			object[f.name] = tftypes.NewValue(f.tfType, nil)
			if f.presentIn(from) {
				object[f.name] = d.object(f.fields, own, core.Attributes(prior[f.name])).Value(f.tfType)
			}
		case blocks:
			object[f.name] = d.list(f, own, f.instances(prior[f.name]))
		case headers, sensitiveHeaders:
			object[f.name] = f.fromDocument(d.headers(f, own, core.Attributes(prior[plainHeaders.name])))
		default:
			object[f.name] = f.decode(own, prior[f.name])
		}
	}
	return object
}

func (f field) presentIn(parent *document.Value) bool {
	own := parent.Get(f.key...)
	switch {
	case f.tagKey != "":
		return parent.Get(f.tagKey).Str() == f.name
	case f.switchesOn:
		return own.Get("enabled").IsTrue()
	}
	return slices.ContainsFunc(f.fields, func(inner field) bool { return own.Get(inner.key...) != nil })
}

func (d decoder) list(f field, from *document.Value, priors []tftypes.Value) tftypes.Value {
	instances := []tftypes.Value{}
	for i, item := range from.Elements() {
		var prior core.Object
		if i < len(priors) {
			prior = core.Attributes(priors[i])
		}
		instances = append(instances, d.object(f.fields, item, prior).Value(f.itemType()))
	}
	return tftypes.NewValue(f.tfType, instances)
}

// headers picks the share of the server's headers that belongs in one of the two arguments.
func (d decoder) headers(f field, from *document.Value, plainBefore core.Object) *document.Value {
	share := document.NewObject()
	for _, m := range from.Entries() {
		wasPlain := !plainBefore[m.Key].IsNull() && core.Plain[string](plainBefore[m.Key]) == m.Value.Str()
		if isSensitive := d.sensitive[m.Key] && !wasPlain; isSensitive == (f.kind == sensitiveHeaders) {
			share.Members = append(share.Members, m)
		}
	}
	return share
}

func (f field) decode(from *document.Value, prior tftypes.Value) tftypes.Value {
	if from == nil {
		from = f.absent
	}
	if !prior.IsNull() && meansSame(f.meaning(prior), from) {
		return prior
	}
	return f.fromDocument(from)
}

// meaning is an argument's value as a normal form has it, or nil if it cannot be read.
func (f field) meaning(value tftypes.Value) *document.Value {
	held := new(encoder).value(f, value, nil)
	if held != nil && f.kind == childDefinition {
		return agent.NormalChild(held)
	}
	return held
}

func meansSame(held, normal *document.Value) bool {
	switch {
	case held == nil:
		return false
	case normal == nil:
		return held.IsEmpty()
	}
	return document.Equal(held, normal)
}

// fromDocument gives a null, or an empty collection, for a value that the argument cannot hold.
func (f field) fromDocument(value *document.Value) tftypes.Value {
	switch {
	case f.isCollection():
		return collection(f.tfType, value)
	case f.kind == text && value.Is(document.String):
		return core.String(value.Text)
	case f.kind == boolean && value.Is(document.Bool):
		return tftypes.NewValue(tftypes.Bool, value.IsTrue())
	case (f.kind == jsonObject || f.kind == childDefinition) && value.Is(document.Object):
		return core.String(string(value.JSON()))
	case f.name == inputSchemaName:
		return core.String("{}")
	case f.kind == number && value.Is(document.Number), f.kind == integer && isInt32(value):
		// Terraform reads a number in a configuration with this precision, and compares exactly.
		const precision = 512
		if n, _, err := big.ParseFloat(value.Text, 10, precision, big.ToNearestEven); err == nil {
			return tftypes.NewValue(tftypes.Number, n)
		}
	}
	return tftypes.NewValue(f.tfType, nil)
}

func isInt32(value *document.Value) bool {
	if !value.Is(document.Number) {
		return false
	}
	_, err := strconv.ParseInt(value.Text, 10, 32)
	return err == nil
}

func collection(t tftypes.Type, value *document.Value) tftypes.Value {
	switch t := t.(type) {
	case tftypes.List:
		items := []tftypes.Value{}
		for _, item := range value.Elements() {
			items = append(items, collection(t.ElementType, item))
		}
		return tftypes.NewValue(t, items)
	case tftypes.Map:
		elements := core.Object{}
		for _, m := range value.Entries() {
			elements[m.Key] = collection(t.ElementType, m.Value)
		}
		return elements.Value(t)
	}
	return core.String(value.Str())
}
