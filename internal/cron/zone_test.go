package cron

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryZoneOfTheServerLoads(t *testing.T) {
	t.Parallel()
	if !slices.IsSorted(zoneNames()) {
		t.Fatal("zones.txt must be sorted")
	}
	for _, name := range zoneNames() {
		mustZone(t, name)
	}
}

func TestSpellingsThatOnlyJavaKnows(t *testing.T) {
	t.Parallel()
	july := time.Date(2027, time.July, 1, 0, 0, 0, 0, time.UTC)
	for name, want := range map[string]string{
		"Z": "+00:00", "UT": "+00:00", "+02:00": "+02:00", "+0200": "+02:00", "+2": "+02:00", "UTC+2": "+02:00",
		"GMT+2": "+02:00", "Etc/GMT+2": "-02:00", "UT-05:30": "-05:30", "SystemV/EST5": "-05:00", "SystemV/EST5EDT": "-04:00",
	} {
		if got := july.In(mustZone(t, name)).Format("-07:00"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestZonesThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"utc": `is "UTC"`, "america/new_york": `is "America/New_York"`, "New York": `is "America/New_York"`,
		"Europe/Berlinn": `is "Europe/Berlin"`, "Europe/Berlin\n": `is "Europe/Berlin"`, "posix/Europe/London": `is "Europe/London"`,
		"PST": `is "America/Los_Angeles"`, "EST": `is "America/New_York"`,
		"": "IANA", "Local": "IANA", "Factory": "IANA", "localtime": "IANA", "+2:00": "IANA", "+19": "18:00", "+02:60": "18:00",
		strings.Repeat("x", 100): "too long",
	} {
		if _, err := LoadZone(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want it to say %s", name, err, want)
		}
	}
}

func TestSameZone(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"UTC", "Etc/UTC"}: true, {"Z", "+00:00"}: true, {"UTC+2", "Etc/GMT-2"}: true,
		{"UTC", "Europe/London"}: false, {"+05:30", "+05:00"}: false, {"utc", "UTC"}: false,
	} {
		if SameZone(pair[0], pair[1]) != want {
			t.Errorf("%v: want %t", pair, want)
		}
	}
}
