// Package document holds JSON values that keep their key order and their line in the source, and reads
// them from YAML or JSON.
package document

import (
	"slices"
	"strconv"
)

// Kind is a JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// Value is a node of a document. Its methods take nil for a value that is absent, so lookups chain.
type Value struct {
	Kind Kind
	// Text is a string's content, or a number or boolean as JSON writes it.
	Text    string
	Items   []*Value
	Members []Member
	// Line is where the value, or the key that holds it, stands in the source; zero if there is none.
	Line int
}

// Member is one key of an object.
type Member struct {
	Key   string
	Value *Value
}

// NewString returns a string value.
func NewString(text string) *Value { return &Value{Kind: String, Text: text} }

// NewInt returns a number value.
func NewInt(n int) *Value { return &Value{Kind: Number, Text: strconv.Itoa(n)} }

// NewBool returns a boolean value.
func NewBool(b bool) *Value { return &Value{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewObject returns an object of the given members.
func NewObject(members ...Member) *Value { return &Value{Kind: Object, Members: members} }

// Is reports whether the value is present and of the kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// IsTrue reports whether the value is the boolean true.
func (v *Value) IsTrue() bool { return v.Is(Bool) && v.Text == "true" }

// IsEmpty reports a value that is absent, null, or an empty string, list or object.
func (v *Value) IsEmpty() bool {
	return v == nil || v.Text == "" && len(v.Items) == 0 && len(v.Members) == 0
}

// Str returns a string's content, and "" for anything else.
func (v *Value) Str() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// Elements returns a list's items, and none for anything else.
func (v *Value) Elements() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}

// Entries returns an object's members, and none for anything else.
func (v *Value) Entries() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Get follows keys through nested objects.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		i := v.index(key)
		if i < 0 {
			return nil
		}
		v = v.Members[i].Value
	}
	return v
}

// At follows a path.
func (v *Value) At(path Path) *Value {
	for _, step := range path {
		switch {
		case !step.IsIndex:
			v = v.Get(step.Key)
		case step.Index < len(v.Elements()):
			v = v.Items[step.Index]
		default:
			return nil
		}
	}
	return v
}

// Set replaces a key's value, or adds the key at the end.
func (v *Value) Set(key string, value *Value) {
	if i := v.index(key); i >= 0 {
		v.Members[i].Value = value
	} else {
		v.Members = append(v.Members, Member{key, value})
	}
}

// Without returns a shallow copy of an object that lacks the keys.
func (v *Value) Without(keys ...string) *Value {
	if !v.Is(Object) {
		return v
	}
	members := slices.DeleteFunc(slices.Clone(v.Members), func(m Member) bool { return slices.Contains(keys, m.Key) })
	return &Value{Kind: Object, Members: members, Line: v.Line}
}

func (v *Value) index(key string) int {
	return slices.IndexFunc(v.Entries(), func(m Member) bool { return m.Key == key })
}

// Walk visits every value, parents first. The path is valid only during the call.
func (v *Value) Walk(visit func(Path, *Value)) {
	v.walk(make(Path, 0, 32), visit)
}

func (v *Value) walk(path Path, visit func(Path, *Value)) {
	if v == nil {
		return
	}
	visit(path, v)
	for i, item := range v.Items {
		item.walk(append(path, Step{Index: i, IsIndex: true}), visit)
	}
	for _, m := range v.Members {
		m.Value.walk(append(path, Step{Key: m.Key}), visit)
	}
}

// Clone returns a deep copy.
func (v *Value) Clone() *Value {
	if v == nil {
		return nil
	}
	clone := &Value{Kind: v.Kind, Text: v.Text, Line: v.Line}
	for _, item := range v.Items {
		clone.Items = append(clone.Items, item.Clone())
	}
	for _, m := range v.Members {
		clone.Members = append(clone.Members, Member{m.Key, m.Value.Clone()})
	}
	return clone
}
