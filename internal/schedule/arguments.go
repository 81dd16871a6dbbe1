package schedule

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"

	"terraform-provider-agentplane/internal/finding"
)

// Arguments is a schedule as a map of texts under the resource's argument names. Booleans are "true"
// or "false", and also_at is a JSON list of objects with cron and timezone.
type Arguments map[string]string

var argumentNames = []string{
	ArgAgent, ArgCron, ArgTimezone, ArgAlsoAt, ArgPrompt, ArgInput, ArgDescription, ArgCorrelationID,
	ArgCatchup, ArgStartAt, ArgEndAt, ArgPaused,
}

func (s *Spec) texts() map[string]*string {
	return map[string]*string{
		ArgAgent: &s.Agent, ArgCron: &s.Cron, ArgTimezone: &s.Zone, ArgPrompt: &s.Prompt, ArgInput: &s.Input,
		ArgDescription: &s.Description, ArgCorrelationID: &s.CorrelationID, ArgStartAt: &s.StartAt, ArgEndAt: &s.EndAt,
	}
}

// Spec reads the arguments, and finds those that are unknown or unreadable. Call Check on the result.
func (a Arguments) Spec(name string) (Spec, finding.List) {
	spec := Spec{Name: name}
	var found finding.List
	texts := spec.texts()
	for _, key := range slices.Sorted(maps.Keys(a)) {
		switch value := a[key]; {
		case key == ArgTimezone && value == "":
			found.Errorf(key, "Invalid time zone", "The time zone is empty. Name one, or leave it out for %s.", DefaultZone)
		case texts[key] != nil:
			*texts[key] = value
		case key == ArgCatchup:
			spec.Catchup = readBool(key, value, &found)
		case key == ArgPaused:
			spec.Paused = new(readBool(key, value, &found))
		case key == ArgAlsoAt:
			spec.AlsoAt = readAlsoAt(value, &found)
		default:
			nearest := slices.MinFunc(argumentNames, func(x, y string) int {
				return levenshtein.Distance(key, x, nil) - levenshtein.Distance(key, y, nil)
			})
			found.Errorf(key, "Unknown schedule argument", "A schedule has no argument %.100q; the nearest is %q. It takes %s.",
				key, nearest, strings.Join(argumentNames, ", "))
		}
	}
	return spec, found
}

func readBool(key, value string, found *finding.List) bool {
	if value != "true" && value != "false" {
		found.Errorf(key, "Invalid boolean", "The value of %s must be true or false, not %.100q.", key, value)
	}
	return value == "true"
}

func readAlsoAt(value string, found *finding.List) []Timing {
	var timings []Timing
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&timings) != nil || !json.Valid([]byte(value)) {
		found.Errorf(ArgAlsoAt, "Invalid also_at", `Give a JSON list of objects that have cron and perhaps timezone, `+
			`as in jsonencode([{ cron = "0 18 * * *", timezone = "Asia/Tokyo" }]).`)
		return nil
	}
	return timings
}

// Arguments is the reverse of Arguments.Spec. It leaves out what has its default.
func (s Spec) Arguments() Arguments {
	arguments := Arguments{}
	for key, text := range s.texts() {
		if *text != "" {
			arguments[key] = *text
		}
	}
	if s.Zone == DefaultZone {
		delete(arguments, ArgTimezone)
	}
	if s.Catchup {
		arguments[ArgCatchup] = "true"
	}
	if s.Paused != nil {
		arguments[ArgPaused] = strconv.FormatBool(*s.Paused)
	}
	if len(s.AlsoAt) > 0 {
		data, _ := json.Marshal(s.AlsoAt) // texts always encode
		arguments[ArgAlsoAt] = string(data)
	}
	return arguments
}

// RefreshArguments is Refresh for a map: it returns prior with only the drifted arguments changed.
func (o *Observed) RefreshArguments(prior Arguments) Arguments {
	priorSpec, _ := prior.Spec(o.Spec.Name) // state holds only what passed at plan
	drifted := o.Spec.Differences(priorSpec)
	if priorSpec.Paused != nil && *priorSpec.Paused != o.Paused {
		drifted = append(drifted, ArgPaused)
	}
	if len(drifted) == 0 {
		return prior
	}
	// Further timings that follow the schedule's zone must not follow its drift.
	if slices.Contains(drifted, ArgTimezone) && len(priorSpec.AlsoAt) > 0 {
		drifted = append(drifted, ArgAlsoAt)
	}
	refreshed, current := maps.Clone(prior), o.Refresh(priorSpec).Arguments()
	for _, key := range drifted {
		delete(refreshed, key)
		if value, ok := current[key]; ok {
			refreshed[key] = value
		}
	}
	return refreshed
}
