package execution

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
)

// Equal reports whether two requests ask for the same run, however their JSON is laid out.
func (r Request) Equal(other Request) bool {
	return r.Agent == other.Agent && r.Prompt == other.Prompt && r.PolicyProfile == other.PolicyProfile &&
		sameJSON(r.Context, other.Context) && sameJSON(r.Input, other.Input) &&
		slices.Equal(r.Answers, other.Answers) && slices.Equal(r.Approvals, other.Approvals) &&
		slices.EqualFunc(r.Signals, other.Signals, func(a, b Signal) bool {
			return a.Name == b.Name && sameJSON(a.Payload, b.Payload) && sameJSON(a.From, b.From)
		})
}

// sameJSON compares numbers by their digits, since two long ids can be one float.
func sameJSON(a, b json.RawMessage) bool {
	decode := func(text json.RawMessage) (value any, ok bool) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err := decoder.Decode(&value)
		return value, err == nil
	}
	first, firstOK := decode(a)
	second, secondOK := decode(b)
	return bytes.Equal(a, b) || firstOK && secondOK && reflect.DeepEqual(first, second)
}
