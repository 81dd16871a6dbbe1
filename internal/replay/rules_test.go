package replay

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/chidori"
)

func TestGuardsFillExactlyTheStepsAfterEachRecord(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var log []chidori.Record
		want := map[uint64]string{}
		for range random.IntN(12) {
			seq := []uint64{1, 20001, 1e12 + 1, math.MaxUint64 - 150}[random.IntN(4)] + random.Uint64N(150)
			if want[seq] == "" {
				log, want[seq] = append(log, chidori.Record{Seq: seq, Function: "prompt"}), "prompt"
			}
		}
		for _, record := range append([]chidori.Record{{}}, log...) {
			for offset := range uint64(guardsPerGap) {
				if seq := record.Seq + 1 + offset; seq > record.Seq && want[seq] == "" {
					want[seq] = guardFunction
				}
			}
		}
		all, got := guarded(log), map[uint64]string{}
		for _, record := range all {
			got[record.Seq] = record.Function
		}
		if len(all) != len(want) || !reflect.DeepEqual(got, want) {
			t.Fatalf("wrong guards for %v", log)
		}
	}
}

func TestSessionIDTellsCopiesFromPaidCalls(t *testing.T) {
	t.Parallel()
	newest := time.Date(2026, 1, 2, 3, 4, 5, 600, time.FixedZone("", 3600))
	id := newSessionID([]chidori.Record{{Timestamp: newest}, {Timestamp: newest.Add(-time.Hour)}})
	if got := RecordedUntil(id); !got.Equal(newest) {
		t.Errorf("%s gave %v", id, got)
	}
	for _, other := range []string{"", "replay-of-mine", strings.TrimPrefix(id, idPrefix)} {
		if got := RecordedUntil(other); !got.IsZero() {
			t.Errorf("%q gave %v", other, got)
		}
	}
}

func TestCompareOutputs(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 500)
	for _, test := range []struct{ expected, actual, want string }{
		{`{"a": 1.0, "b": "\u0041"}`, `{"b":"A","a":1}`, ""},
		{`{"a": null}`, `{}`, "  output.a: expected null, got nothing"},
		{`[1, [2]]`, `[1, [3], 4]`, "  output[1][0]: expected 2, got 3\n  output[2]: expected nothing, got 4"},
		{`"caf\u00e9"`, `"cafe\u0301"`, ""}, // Terraform turns the second spelling into the first.
		{`[{"name": "a"}, {"name": "b"}]`, `[{"name": "b"}, {"name": "a"}]`, `  output: expected ["a","b"], got ["b","a"]`},
		{`[]`, `{}`, "  output: expected [], got {}"},
		{`"1"`, `1`, `  output: expected "1", got 1`},
		{`"` + long + `a"`, `"` + long + `b"`, "  output: expected ..." + long[:60] + `a", got ...` + long[:60] + `b"`},
	} {
		if got, err := compareOutputs(json.RawMessage(test.expected), json.RawMessage(test.actual)); got != test.want || err != nil {
			t.Errorf("%s against %s gave %q, %v", test.expected, test.actual, got, err)
		}
	}
	got, _ := compareOutputs(json.RawMessage("[]"), json.RawMessage("[1,2,3,4,5,6,7,8,9,10,11,12]"))
	if !strings.HasSuffix(got, "got 10\n  and 2 more") {
		t.Errorf("a long list gave %q", got)
	}
}
