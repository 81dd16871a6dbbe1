package cron

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var newYear = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

func TestFiveFieldsMeanWhatTheyDoInUnix(t *testing.T) {
	t.Parallel()
	for unix, server := range map[string]string{
		"0 9 * * MON-FRI":   "0 0 9 * * 1-5",
		"*/5 * * * *":       "0 */5 * * * *",
		"0\t9\t*\t*\t*\n":   "0 0 9 * * *",
		"0 0 * * */2":       "0 0 0 * * SUN,TUE,THU,SAT",
		"0 0 * * sun/3":     "0 0 0 * * SUN,WED,SAT",
		"0 0 * * SUN-SUN":   "0 0 0 * * SUN",
		"0 0 * * 7-7/2,WED": "0 0 0 * * SUN,WED",
		"0 0 * * 0-7":       "0 0 0 * * *",
		"0 0 * * SAT-SUN":   "0 0 0 * * 6,7",
		"0 0 L * *":         "0 0 0 L * ?",
	} {
		e := mustParse(t, unix)
		if !e.Equal(mustParse(t, server)) {
			t.Errorf("%q became %q, want the meaning of %q", unix, e, server)
		}
		if _, err := ParseStored(unix); !errors.Is(err, ErrNever) {
			t.Errorf("%q stored as it is: got %v, want ErrNever", unix, err)
		}
	}
	if mustParse(t, "0 0 * * */2").Equal(mustParse(t, "0 0 0 * * */2")) {
		t.Error("the server's */2 starts on Monday, and Unix's on Sunday")
	}
}

func TestRefusalsGiveTheCauseAndACorrectedForm(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"":                          {"five fields", "has 0"},
		"0 0 24 * * *":              {`hour field "24"`, "0 to 23"},
		"61 * * * *":                {`minute field "61"`},
		"0 0 22-2 * * *":            {"22-23,0-2"},
		"0 */0 * * * *":             {`step "0"`},
		"0 9 13 * FRI":              {"either", `"0 9 13 * *"`, `"0 9 * * FRI"`, `"0 0 9 13 * FRI"`},
		"0 9 */2 * MON":             {"restricts both"},
		"0 0 0 30 2 *":              {"never fires", "day of month 30, month 2"},
		"0 0 9 ? * 5#6":             {"never fires"},
		"0 0 6 L-28 * *":            {"every second", "L-27"},
		"0 6 1,L-99 * *":            {"every second"},
		"0 0 12 * * ? *":            {"seven fields", `Write "0 0 12 * * ?"`},
		"0 15 10 ? * 6L 2027":       {"start_at", "Monday", `Write "0 15 10 ? * FRIL"`},
		"cron(0 12 ? * 2-6 *)":      {"AWS", `Write "0 0 12 ? * MON-FRI"`},
		"0 12 ? * 1#2 *":            {"AWS", `Write "0 0 12 ? * SUN#2"`},
		"cron(0 12 * * *)":          {"AWS", `Write "0 12 * * *"`},
		"rate(5 minutes)":           {"AWS", `Write "*/5 * * * *"`},
		"rate(1 day)":               {`Write "0 0 * * *"`},
		"@every 6h":                 {"@every", `Write "0 */6 * * *"`},
		"@every 1h30m":              {"divides"},
		"@reboot":                   {"@hourly"},
		"daily":                     {`Write "@daily"`},
		"CRON_TZ=Asia/Tokyo @daily": {`timezone = "Asia/Tokyo"`, `Write "@daily"`},
		"H/15 * * * *":              {"Jenkins", `Write "*/15 * * * *"`},
		"0 9 * * MON\u2013FRI":      {"hyphen", `Write "0 9 * * MON-FRI"`},
		"0 0 9, 17 * * *":           {"spaces", `Write "0 0 9,17 * * *"`},
		"0 0 9 * *\u00a0*":          {"plain spaces", `Write "0 0 9 * * *"`},
		"0 9 * April,July Monday":   {"three letters", `Write "0 9 * Apr,Jul Mon"`},
		"0 0 0 lw * *":              {"capitals", `Write "0 0 0 LW * *"`},
		`"0 9 * * *" # daily`:       {"quotes", "comment", `Write "0 9 * * *"`},
		strings.Repeat("1,", 2000):  {"limit is 2048"},
	} {
		_, err := Parse(text)
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%.40q: got %v, want it to say %s", text, err, part)
			}
		}
	}
}

func TestWarnings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cron, zone string
		want       []string
	}{
		{"0 9 * * *", "Europe/Berlin", nil},
		{"30 2 * * *", "UTC", nil},
		{"30 2 * * MON-FRI", "Europe/Berlin", nil},
		{"0 3 * * *", "Europe/Berlin", nil},
		{"*/15 * * * *", "Europe/Berlin", nil},
		{"@daily", "Europe/Berlin", nil},
		{"* 0 9 * * *", "UTC", []string{`60 times in a minute`}},
		{"*/90 * * * *", "UTC", []string{"just minute 0"}},
		{"30 2 * * *", "Europe/Berlin", []string{"skip 02:30 on 28 March 2027", "repeat 02:30 on 31 October 2027"}},
		{"30 1 * * SUN", "America/New_York", []string{"repeat 01:30 on 7 November 2027"}},
		{"@daily", "America/Santiago", []string{"skip 00:00 on 5 September 2027"}},
		{"30 23 * * *", "America/Santiago", []string{"repeat 23:30 on 3 April 2027"}},
	} {
		got := mustParse(t, c.cron).Warnings(newYear.In(mustZone(t, c.zone)))
		if !slices.EqualFunc(got, c.want, strings.Contains) {
			t.Errorf("%q in %s: got %q, want %q", c.cron, c.zone, got, c.want)
		}
	}
}

func TestATimeThatIsAlwaysSkippedNeverFires(t *testing.T) {
	t.Parallel()
	e := mustParse(t, "0 30 2 * MAR SUN#2")
	if err := e.CheckIn(mustZone(t, "America/New_York")); !errors.Is(err, ErrNever) {
		t.Errorf("in New York: got %v, want ErrNever", err)
	}
	if err := e.CheckIn(mustZone(t, "Europe/Berlin")); err != nil {
		t.Errorf("in Berlin: %v", err)
	}
}

func TestFiresAcrossTheEndOfADistantLeapYear(t *testing.T) {
	t.Parallel()
	got, _ := mustParse(t, "0 9 * * *").Next(time.Date(2048, time.December, 31, 12, 0, 0, 0, mustZone(t, "Europe/Berlin")))
	if want := "2049-01-01T09:00:00+01:00"; got.Format(time.RFC3339) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// checkAnyText holds for every input: what is accepted is fit for the server and moves forwards.
func checkAnyText(t *testing.T, text string, zone *time.Location) {
	t.Helper()
	e, err := Parse(text)
	if err != nil {
		return
	}
	if stored, err := ParseStored(e.String()); err != nil || !stored.Equal(e) {
		t.Fatalf("%q is sent as %q, which reads back differently: %v", text, e, err)
	}
	e.Warnings(newYear.In(zone))
	from := newYear.In(zone)
	for range 3 {
		next, ok := e.Next(from)
		if !ok {
			return
		}
		if !next.After(from) || !e.seconds.has(next.Second()) || !e.minutes.has(next.Minute()) || !e.hours.has(next.Hour()) ||
			!e.months.has(int(next.Month())) || !e.weekDays.has(dateOf(next).position()) {
			t.Fatalf("%q after %s fires at %s", text, from, next)
		}
		from = next
	}
}

func TestMutatedExpressions(t *testing.T) {
	t.Parallel()
	const alphabet = "0123456789*?,-/#LW @\t+"
	random, vectors, zone := rand.New(rand.NewPCG(1, 2)), readVectors(t), mustZone(t, "America/Santiago")
	for range 10_000 {
		text := vectors[random.IntN(len(vectors))].Cron
		for range 1 + random.IntN(2) {
			at, pick := random.IntN(len(text)+1), random.IntN(len(alphabet))
			text = text[:at] + alphabet[pick:pick+random.IntN(2)] + text[min(len(text), at+random.IntN(3)):]
		}
		checkAnyText(t, text, zone)
	}
}

func FuzzParse(f *testing.F) {
	for _, v := range readVectors(f)[:400] {
		f.Add(v.Cron)
	}
	zone := mustZone(f, "America/Santiago")
	f.Fuzz(func(t *testing.T, text string) { checkAnyText(t, text, zone) })
}
