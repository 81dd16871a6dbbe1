package replay

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"terraform-provider-agentplane/internal/chidori"
)

// compareLogs describes the first step at which a completed replay left the recording, if it did. The
// server says nothing of records that went unused, or of a divergence that the agent caught.
func compareLogs(recorded, replayed []chidori.Record) string {
	want, got := chidori.BySeq(recorded), chidori.BySeq(replayed)
	for i := range max(len(want), len(got)) {
		switch {
		case i >= len(got) || i < len(want) && want[i].Seq < got[i].Seq:
			return fmt.Sprintf("At step %d the recording has %s, which the agent no longer makes.", want[i].Seq, name(want[i]))
		case i >= len(want) || got[i].Seq < want[i].Seq:
			return fmt.Sprintf("At step %d the agent now makes a call that the recording does not hold.%s", got[i].Seq, liveCalls(recorded, replayed))
		case want[i].Function != got[i].Function:
			return fmt.Sprintf("At step %d the recording has %s, but the agent now makes %s.", want[i].Seq, name(want[i]), name(got[i]))
		case want[i].Function == "workspace":
			// These run again, and the server does not compare them.
			if difference, err := compareOutputs(want[i].Args, got[i].Args); difference != "" || err != nil {
				return fmt.Sprintf("At step %d the agent now makes %s with other arguments.", got[i].Seq, name(got[i]))
			}
		case !want[i].Timestamp.Equal(got[i].Timestamp):
			return fmt.Sprintf("At step %d the server ran %s again, not from the recording.%s", got[i].Seq, name(got[i]), liveCalls(recorded, replayed))
		}
	}
	return ""
}

// liveCalls owns up to model calls that got past the guards.
func liveCalls(recorded, replayed []chidori.Record) string {
	copies := map[int64]bool{}
	for _, record := range recorded {
		copies[record.Timestamp.UnixNano()] = true
	}
	live := 0
	for _, record := range replayed {
		if record.Usage != nil && !copies[record.Timestamp.UnixNano()] {
			live++
		}
	}
	if live == 0 {
		return ""
	}
	return fmt.Sprintf(" Model calls that ran live and were billed: %d. Start the server with CHIDORI_REPLAY_STRICT=1 to rule that out.", live)
}

func name(record chidori.Record) string {
	if subject := record.Subject(); subject != "" {
		return fmt.Sprintf("a call of %s (%s)", record.Function, subject)
	}
	return "a call of " + record.Function
}

var (
	divergedStep   = regexp.MustCompile(`Replay (?:divergence|strict \(\S+\): no journal record) at seq (\d+)`)
	calledFunction = regexp.MustCompile("(?:agent called|at seq \\d+ for) (`\\w+`|\\w+ \".*?\")")
	changedFields  = regexp.MustCompile("was recorded with (another `.*`|other arguments)")
	agentFrame     = regexp.MustCompile(`(?m)^\s+at .*?([^/\\( ]+\.ts:\d+)`)
)

// explainDivergence rewords the server's error if it is a divergence. The server's own advice, to
// turn the check off, is not ours.
func explainDivergence(recorded []chidori.Record, failure string) string {
	step := submatch(divergedStep, failure)
	seq, err := strconv.ParseUint(step, 10, 64)
	if err != nil {
		return ""
	}
	called := cmp.Or(submatch(calledFunction, failure), "something else")
	i := slices.IndexFunc(recorded, func(r chidori.Record) bool { return r.Seq == seq })
	var text string
	switch fields := submatch(changedFields, failure); {
	case i < 0:
		text = fmt.Sprintf("At step %d the agent now calls %s, which the recording does not hold.", seq, called)
	case fields != "":
		text = fmt.Sprintf("At step %d the agent now makes %s with %s.", seq, name(recorded[i]), fields)
	default:
		text = fmt.Sprintf("At step %d the recording has %s, but the agent now calls %s.", seq, name(recorded[i]), called)
	}
	if frame := submatch(agentFrame, failure); frame != "" {
		text += " See " + frame + "."
	}
	return text
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
