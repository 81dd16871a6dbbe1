package conductor

import (
	"io"
	"strings"
	"testing"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("x", len(p))), nil
}

func TestDecodePageTakesOnlyAWholeSearchResult(t *testing.T) {
	const whole = `{"results":[{"taskId":"a","inputData":{"model":7},"outputData":{"tokenUsed":"18"}}],"other":[{}],"totalHits":3}`
	page, err := decodePage[Task](strings.NewReader(whole), 1)
	if err != nil || page.hits != 3 || len(page.rows) != 1 || page.rows[0].Output.Total != 18 {
		t.Fatalf("got %+v, %v", page, err)
	}
	bad := []string{`{}`, `[]`, `null`, `{"results":[]}`, `{"totalHits":2,"results":{}}`, `{"totalHits":2,"results":[{},{}]}`}
	for length := range len(whole) {
		bad = append(bad, whole[:length])
	}
	for _, body := range bad {
		if _, err := decodePage[Task](strings.NewReader(body), 1); err == nil {
			t.Errorf("%s was accepted", body)
		}
	}
}

func TestDecodePageRefusesAnEndlessRow(t *testing.T) {
	_, err := decodePage[Task](io.MultiReader(strings.NewReader(`{"results":[{"taskId":"`), endless{}), 1)
	if err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}
