package schedule

import (
	"fmt"

	"terraform-provider-agentplane/internal/finding"
)

// OwnPauseReason tells operators, and later applies, that a pause comes from the configuration.
const OwnPauseReason = "Paused by Terraform (paused = true)"

// PauseRecord is what state remembers about pausing.
type PauseRecord struct {
	// Enforced means that the last apply had paused = true.
	Enforced bool
	// Unmarked means that we made the pause, on a server that dropped its reason, as Orkes does.
	Unmarked bool
}

// owns reports whether the schedule is under a pause that we made.
func (r PauseRecord) owns(o *Observed) bool {
	return o != nil && o.Paused && r.Enforced && (o.PausedReason == OwnPauseReason || r.Unmarked && o.PausedReason == "")
}

// PausedByOperator reports a pause that is not ours to end.
func (o *Observed) PausedByOperator(record PauseRecord) bool {
	return o != nil && o.Paused && !record.owns(o)
}

// wantedPause is the pause rule: paused, if set, decides; otherwise only an operator's pause lasts.
// A pause that goes on keeps its reason.
func wantedPause(setting *bool, record PauseRecord, current *Observed) (paused bool, reason string) {
	switch {
	case setting == nil && !current.PausedByOperator(record), setting != nil && !*setting:
		return false, ""
	case current != nil && current.Paused:
		return true, current.PausedReason
	}
	return true, OwnPauseReason
}

// CheckPauseChange warns when a plan's effect on an operator's pause is easy to misread.
func (o *Observed) CheckPauseChange(record PauseRecord, setting *bool) finding.List {
	var found finding.List
	switch {
	case !o.PausedByOperator(record):
	case setting == nil && record.Enforced:
		found.Warnf(ArgPaused, "Schedule stays paused", "%s, so removing paused does not resume it. Set paused = false to resume it.", o.describePause())
	case setting != nil && !*setting && !record.Enforced:
		found.Warnf(ArgPaused, "Apply ends an operator's pause", "%s, and paused = false resumes it. Remove paused to leave pausing to operators.", o.describePause())
	}
	return found
}

// CheckReplace refuses to replace a schedule that an operator paused, unless the new one's paused
// setting says what is wanted.
func (o *Observed) CheckReplace(record PauseRecord, setting *bool) error {
	if setting != nil || !o.PausedByOperator(record) {
		return nil
	}
	return finding.Errorf(ArgPaused, "Replacing would end an operator's pause",
		"%s, and its replacement would start firing. Set paused = true to keep it paused, or paused = false to let it fire.", o.describePause())
}

func (o *Observed) describePause() string {
	text := fmt.Sprintf("The schedule %q was paused outside Terraform", o.Spec.Name)
	if o.PausedReason != "" {
		text += fmt.Sprintf(" (%.200q)", o.PausedReason)
	}
	return text
}
