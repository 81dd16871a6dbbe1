package cron

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// A vector is a result of Spring's CronExpression, which the server uses: its
// refusal, or up to five firings before 2029, none meaning never.
type vector struct {
	Cron  string    `json:"cron"`
	Zone  string    `json:"zone"`
	From  time.Time `json:"from"`
	Next  []string  `json:"next"`
	Error string    `json:"error"`
}

func readVectors(tb testing.TB) []vector {
	tb.Helper()
	data, err := os.ReadFile(cmp.Or(os.Getenv("AGENTPLANE_CRON_VECTORS"), "testdata/vectors.jsonl"))
	if err != nil {
		tb.Fatal(err)
	}
	var vectors []vector
	for line := range bytes.Lines(data) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			tb.Fatal(err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

func firings(e Expression, from time.Time, count int) []string {
	var times []string
	for t, ok := e.Next(from); ok && t.Year() <= 2028 && len(times) < count; t, ok = e.Next(t) {
		times = append(times, t.Format(time.RFC3339))
	}
	return times
}

func TestAgreesWithTheServersLibrary(t *testing.T) {
	t.Parallel()
	compared := 0
	for _, v := range readVectors(t) {
		e, err := ParseStored(v.Cron)
		switch {
		case v.Error != "":
			if err == nil {
				t.Errorf("%q is accepted, but the server says: %s", v.Cron, v.Error)
			}
		case errors.Is(err, ErrRunaway), errors.Is(err, ErrNever) && len(v.Next) == 0:
		case err != nil:
			t.Errorf("the server fires %q at %v, but: %v", v.Cron, v.Next, err)
		default:
			zone := mustZone(t, v.Zone)
			got := firings(e, v.From.In(zone), 5)
			if !slices.Equal(got, v.Next) && !nearHalfHourChange(v, zone, got) {
				t.Errorf("%q in %s after %s:\n got %v\nwant %v", v.Cron, v.Zone, v.From, got, v.Next)
			}
			compared++
		}
	}
	if compared < 1000 {
		t.Errorf("compared only %d vectors", compared)
	}
}

// nearHalfHourChange reports whether the first difference is on the day of one
// of Lord Howe's clock changes, where the server misses firings or sticks.
func nearHalfHourChange(v vector, zone *time.Location, got []string) bool {
	same := 0
	for same < min(len(got), len(v.Next)) && got[same] == v.Next[same] {
		same++
	}
	for _, times := range [][]string{got[same:], v.Next[same:]} {
		if len(times) == 0 {
			continue
		}
		t, err := time.Parse(time.RFC3339, times[0])
		_, before := t.Add(-oneDay).In(zone).Zone()
		_, after := t.Add(oneDay).In(zone).Zone()
		if err == nil && (after-before)%3600 != 0 {
			return true
		}
	}
	return false
}

// sticking.txt says whether Spring's CronExpression stops advancing at the zone's change of April 2027.
func TestRefusesExactlyWhatSticksAtAClockChange(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/sticking.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		columns := strings.Split(strings.TrimSpace(line), "|")
		err := mustParse(t, columns[1]).CheckIn(mustZone(t, columns[0]))
		if errors.Is(err, ErrRunaway) != (columns[2] == "true") {
			t.Errorf("%v: got %v", columns, err)
		}
	}
}

func mustParse(tb testing.TB, text string) Expression {
	tb.Helper()
	e, err := Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func mustZone(tb testing.TB, name string) *time.Location {
	tb.Helper()
	zone, err := LoadZone(name)
	if err != nil {
		tb.Fatal(err)
	}
	return zone
}
