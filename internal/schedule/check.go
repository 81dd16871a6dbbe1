package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/cron"
	"terraform-provider-agentplane/internal/finding"
)

const (
	// maxNameLength is the width of the server's columns on PostgreSQL and MySQL.
	maxNameLength = 255
	maxAlsoAt     = 100
)

// Check finds what is wrong with the spec by itself. It needs no server.
func (s Spec) Check() finding.List {
	var found finding.List
	if err := checkName(s.Name); err != nil {
		found.Errorf(ArgName, "Invalid schedule name", "The name %.300q %s.", s.Name, err)
	}
	if err := checkPathSegment(s.Agent); err != nil {
		found.Errorf(ArgAgent, "Invalid agent name", "The name %.300q %s.", s.Agent, err)
	}
	s.checkTimings(&found)
	s.checkInput(&found)
	s.checkBounds(&found)
	return found
}

func checkPathSegment(name string) error {
	switch {
	case name == "":
		return errors.New("is empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("is longer than the limit of %d characters", maxNameLength)
	case name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("has white space around it or a control character in it; remove that")
	case strings.ContainsAny(name, `/\`) || name == "." || name == "..":
		return errors.New("cannot be part of a URL, so the server could never read or delete it. Use letters, digits and _")
	}
	return nil
}

func checkName(name string) error {
	if units := utf16.Encode([]rune(name)); len(units) > 4 && units[4] == ':' {
		return errors.New(`has ":" as its fifth character. The server takes that for an organisation's prefix and never fires the schedule; use _`)
	}
	if name == "search" {
		return errors.New("is hidden by the server's search route; choose another")
	}
	return checkPathSegment(name)
}

func (s Spec) checkTimings(found *finding.List) {
	if len(s.AlsoAt) > maxAlsoAt {
		found.Errorf(ArgAlsoAt, "Too many cron expressions", "A schedule takes at most %d in also_at; this has %d.", maxAlsoAt, len(s.AlsoAt))
		return
	}
	for i, timing := range s.Timings() {
		expression, cronErr := cron.Parse(timing.Cron)
		zone, zoneErr := cron.LoadZone(timing.Zone)
		if inherited := i > 0 && s.AlsoAt[i-1].Zone == ""; zoneErr != nil && !inherited {
			found.Errorf(TimingField(i, ArgTimezone), "Invalid time zone", "%s", sentence(zoneErr))
		}
		if cronErr == nil && zoneErr == nil {
			cronErr = expression.CheckIn(zone)
		}
		if cronErr != nil {
			found.Errorf(TimingField(i, ArgCron), "Invalid cron expression", "%s", sentence(cronErr))
		}
	}
}

func (s Spec) checkInput(found *finding.List) {
	if s.Prompt != "" && strings.TrimSpace(s.Prompt) == "" {
		found.Errorf(ArgPrompt, "Schedule has no prompt", "The prompt holds only white space. %s", whyPrompt)
	}
	if len(s.Prompt)+len(s.Input) > maxInputBytes {
		larger := ArgPrompt
		if len(s.Input) > len(s.Prompt) {
			larger = ArgInput
		}
		found.Errorf(larger, "Run's input is too large", "The limit for prompt and input together is %d MiB.", maxInputBytes>>20)
		return
	}
	input, err := parseInput(s.Input)
	if err != nil {
		found.Errorf(ArgInput, "Invalid input", "The input cannot be used: %s. Write it with jsonencode({ ... }).", err)
	}
	if _, usable := input.prompt(); usable || input[promptKey] != nil && s.Prompt != "" {
		found.Errorf(ArgInput, "Prompt inside input", `Take the key "prompt" out of input, and give its text in the prompt argument.`)
	}
}

func (s Spec) checkBounds(found *finding.List) {
	read := func(argument, text string) (time.Time, bool) {
		if text == "" {
			return time.Time{}, false
		}
		t, err := ParseInstant(text)
		if err != nil {
			found.Errorf(argument, "Invalid time", "%s", sentence(err))
		} else if s.Catchup {
			found.Errorf(argument, "Catchup ignores start and end",
				"With catchup the server ignores %s, and fires outside it. Remove one of the two.", argument)
		}
		return t, err == nil
	}
	start, hasStart := read(ArgStartAt, s.StartAt)
	end, hasEnd := read(ArgEndAt, s.EndAt)
	if hasStart && hasEnd && end.Before(start) {
		found.Errorf(ArgEndAt, "Schedule ends before it starts", "Make end_at (%s) later than start_at (%s).", s.EndAt, s.StartAt)
	}
}

const whyPrompt = "Without one, each run fails or bills for an answer to the text \"null\", while the schedule's history says that it ran."

// CheckChange finds what is wrong with, or surprising about, going from prior to s. Prior is nil for
// a new schedule. What has not changed draws no finding, so a settled plan is quiet.
func (s Spec) CheckChange(prior *Spec, now time.Time) finding.List {
	var found finding.List
	if s.Prompt == "" && (prior == nil || prior.Prompt != "") {
		found.Errorf(ArgPrompt, "Schedule has no prompt", "Set prompt to what the agent is asked at each firing. %s", whyPrompt)
	}
	if prior == nil {
		prior = &Spec{}
	}
	timings, known := s.Timings(), prior.Timings()
	for i, timing := range timings {
		if slices.ContainsFunc(known, timing.same) {
			continue
		}
		warnings := timing.warnings(now)
		if timing.Cron != "" && slices.ContainsFunc(timings[:i], timing.same) {
			warnings = append(warnings, fmt.Sprintf("%q repeats another expression of this schedule, so every firing starts two runs.", timing.Cron))
		}
		for _, warning := range warnings {
			found.Warnf(TimingField(i, ArgCron), "Schedule may not fire as meant", "%s", warning)
		}
	}
	if end, err := ParseInstant(s.EndAt); err == nil && end.Before(now) && !sameInstant(s.EndAt, prior.EndAt) {
		found.Warnf(ArgEndAt, "Schedule has already ended", "Its end, %s, is in the past, so it will not fire.", s.EndAt)
	}
	return found
}

func (t Timing) warnings(now time.Time) []string {
	expression, cronErr := cron.Parse(t.Cron)
	zone, zoneErr := cron.LoadZone(t.Zone)
	if cronErr != nil || zoneErr != nil {
		return nil
	}
	return expression.Warnings(now.In(zone))
}

var notInOrkesName = regexp.MustCompile(`[^A-Za-z0-9_]`)

// CheckNewName warns of a name that the client's server is likely to refuse.
func CheckNewName(client *conductor.Client, name string) finding.List {
	var found finding.List
	if advice := orkesNameAdvice(name); advice != "" && client.MayBeOrkes() {
		found.Warnf(ArgName, "Orkes may refuse this name", "%s.", advice)
	}
	return found
}

func orkesNameAdvice(name string) string {
	if !notInOrkesName.MatchString(name) {
		return ""
	}
	return fmt.Sprintf("Orkes allows only letters, digits and _ in a schedule's name; there, write %q", notInOrkesName.ReplaceAllString(name, "_"))
}

func sentence(err error) string {
	text := err.Error()
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
