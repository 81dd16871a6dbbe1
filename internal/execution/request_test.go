package execution_test

import (
	"reflect"
	"testing"

	"terraform-provider-agentplane/internal/execution"
)

func TestRequestsDifferByMeaningAlone(t *testing.T) {
	input := func(text string) execution.Request { return execution.Request{Input: []byte(text)} }
	for _, test := range []struct {
		a, b execution.Request
		same bool
	}{
		{input(`{"a":[1],"b":"é"}`), input(`{ "b": "\u00e9", "a": [ 1 ] }`), true},
		{execution.Request{Answers: []string{}}, execution.Request{}, true},
		{input(`null`), execution.Request{}, false},
		{input(`[1,2]`), input(`[2,1]`), false},
		{input(`9007199254740992`), input(`9007199254740993`), false},
	} {
		if test.a.Equal(test.b) != test.same {
			t.Errorf("%+v does not hold", test)
		}
	}
}

// A field that Equal forgot would change without running the agent again.
func TestEveryFieldOfARequestMatters(t *testing.T) {
	for field := range reflect.TypeFor[execution.Request]().Fields() {
		var request execution.Request
		value := reflect.ValueOf(&request).Elem().FieldByIndex(field.Index)
		if value.Kind() == reflect.String {
			value.SetString("x")
		} else {
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		}
		if request.Equal(execution.Request{}) {
			t.Errorf("%s is ignored", field.Name)
		}
	}
}
