package execution_test

import (
	"testing"
	"time"

	"terraform-provider-agentplane/internal/execution"
)

func TestParseLength(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "24h": 24 * time.Hour, "30d": 720 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour,
	} {
		if got, err := execution.ParseLength(" " + text + "\n"); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "30", "0d", "0", "-1h", "1d-1h", "1M", "1w", "d", "30 days", "36501d", "36500d876000h", "99999999999999999999d"} {
		if got, err := execution.ParseLength(text); err == nil {
			t.Errorf("%q gives %v; want an error", text, got)
		}
	}
}

func TestWindowIncludesItsStartAndNotItsEnd(t *testing.T) {
	now := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	yesterday := now.AddDate(0, 0, -1)
	bounded, err := execution.NewWindow("", "2026-03-01T01:00:00+01:00\n", "2026-03-02t00:00:00z", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	recent, err := execution.NewWindow("1d", "", "", now)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		at                  time.Time
		inBounded, inRecent bool
	}{
		{yesterday.Add(-1), false, false},
		{yesterday, true, true},
		{now.Add(-1), true, true},
		// The server's clock may be ahead of ours.
		{now, false, true},
	} {
		if bounded.Contains(test.at) != test.inBounded || recent.Contains(test.at) != test.inRecent {
			t.Errorf("%+v does not hold for %v and %v", test, bounded, recent)
		}
	}
}
