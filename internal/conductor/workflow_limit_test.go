package conductor

import (
	"errors"
	"strings"
	"testing"
)

func TestTheScanLimitsEachWorkflowAndNotTheirSum(t *testing.T) {
	t.Parallel()
	const limit, small = 1024, 500
	list := "[" + strings.Repeat(`{"name":"a"},`, small) + `{"name":"` + strings.Repeat("x", 10*limit) + `"}]`
	visited := 0
	err := eachDefinition(strings.NewReader(list), limit, func([]byte) error {
		visited++
		return nil
	})
	if !errors.Is(err, errRowTooLarge) || visited != small {
		t.Errorf("got %v after %d workflows, want the limit after %d", err, visited, small)
	}
}
