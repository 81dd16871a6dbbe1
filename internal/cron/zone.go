package cron

import (
	_ "embed" // for zones.txt
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // hosts may have no zone database

	"github.com/agext/levenshtein"
)

// zones.txt is Java's ZoneId.getAvailableZoneIds(), sorted. Go's own loader
// also takes names that the server refuses, such as EST and Local.
//
//go:embed zones.txt
var zoneList string

var (
	zoneNames   = sync.OnceValue(func() []string { return strings.Fields(zoneList) })
	loadedZones sync.Map // name to *time.Location

	offsetForm  = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(?:(\d)|(\d\d)(?::(\d\d)(?::(\d\d))?|(\d\d)(\d\d)?)?)$`)
	systemVForm = regexp.MustCompile(`^SystemV/([A-Z]{3}(\d+)([A-Z]{3})?)$`)
)

// maxZoneLength is twice the length of the longest name.
const maxZoneLength = 64

// abbreviations are what people type for a zone.
var abbreviations = map[string]string{
	"EST": "America/New_York", "EDT": "America/New_York", "ET": "America/New_York",
	"CST": "America/Chicago", "CDT": "America/Chicago", "CT": "America/Chicago",
	"MST": "America/Denver", "MDT": "America/Denver", "MT": "America/Denver",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles", "PT": "America/Los_Angeles",
	"HST": "Pacific/Honolulu", "BST": "Europe/London", "CEST": "Europe/Berlin", "IST": "Asia/Kolkata",
	"JST": "Asia/Tokyo", "ROC": "Asia/Taipei", "AEST": "Australia/Sydney", "AEDT": "Australia/Sydney",
}

// LoadZone returns the zone for a name that the server accepts: an IANA name,
// or an offset such as +02:00 or UTC+2.
func LoadZone(name string) (*time.Location, error) {
	cached, _ := loadedZones.Load(name)
	if zone, ok := cached.(*time.Location); ok {
		return zone, nil
	}
	zone, err := loadZone(name)
	if err == nil {
		loadedZones.Store(name, zone)
	}
	return zone, err
}

// SameZone reports whether two names are spellings of one zone: the same name,
// or the same fixed offset, as UTC, Etc/UTC and Z are.
func SameZone(a, b string) bool {
	if a == b {
		return true
	}
	offsetA, fixedA := fixedOffset(a)
	offsetB, fixedB := fixedOffset(b)
	return fixedA && fixedB && offsetA == offsetB
}

func fixedOffset(name string) (int, bool) {
	zone, err := LoadZone(name)
	if err != nil {
		return 0, false
	}
	t := referenceDay.utc().In(zone)
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	return offset, start.IsZero() && end.IsZero()
}

func loadZone(name string) (*time.Location, error) {
	if len(name) > maxZoneLength {
		return nil, errors.New("the time zone's name is too long to be one")
	}
	if name == "Z" || name == "UT" {
		return time.UTC, nil
	}
	if match := offsetForm.FindStringSubmatch(name); match != nil {
		h, m, s := digits(match[2]+match[3]), digits(match[4]+match[6]), digits(match[5]+match[7])
		offset := h*3600 + m*60 + s
		if m > 59 || s > 59 || offset > maxOffset {
			return nil, fmt.Errorf("%q is not an offset from -18:00 to +18:00", name)
		}
		return time.FixedZone(name, digits(match[1]+"1")*offset), nil
	}
	if _, known := slices.BinarySearch(zoneNames(), name); !known {
		return nil, unknownZone(name)
	}
	if match := systemVForm.FindStringSubmatch(name); match != nil {
		if match[3] == "" {
			return time.FixedZone(name, -3600*digits(match[2])), nil
		}
		return zoneFromRule(name, match[1]+",M4.5.0,M10.5.0")
	}
	return time.LoadLocation(name)
}

// zoneFromRule builds a zone from a POSIX TZ rule, for the SystemV zones that
// only Java still has. Go reads such a rule only at the end of a TZif file.
func zoneFromRule(name, rule string) (*time.Location, error) {
	const oneType, oneChar = "\x00\x00\x00\x01", "\x00\x00\x00\x01"
	block := "TZif2" + strings.Repeat("\x00", 31) + oneType + oneChar + strings.Repeat("\x00", 7)
	return time.LoadLocationFromTZData(name, []byte(block+block+"\n"+rule+"\n"))
}

// digits reads a number that a pattern has already matched; "" is 0.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func unknownZone(name string) error {
	if nearest := nearestZone(name); nearest != "" {
		return fmt.Errorf("the server does not know the time zone %q. The nearest name is %q", name, nearest)
	}
	return fmt.Errorf(`the server does not know the time zone %q. Use an IANA name such as "Europe/Berlin", or "UTC"`, name)
}

func nearestZone(name string) string {
	typed := strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(name), " ", "_"))
	if zone, ok := abbreviations[typed]; ok {
		return zone
	}
	// Short names are all near one another, so they must match but for case.
	nearest, least := "", min(3, len(typed)/5+1)
	for _, zone := range zoneNames() {
		upper := strings.ToUpper(zone)
		if upper == typed {
			return zone
		}
		distance := min(levenshtein.Distance(typed, upper, nil), levenshtein.Distance(path.Base(typed), path.Base(upper), nil)+1)
		if distance < least {
			nearest, least = zone, distance
		}
	}
	return nearest
}
