package schedules

import (
	"sync"

	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/schedule"
)

// seenPauses tells the plan of a replacement under the same name (-replace, replace_triggered_by, a
// tainted resource) about the schedule that it replaces. Terraform plans it as a create, with no state.
type seenPauses struct{ entries sync.Map }

type seenKey struct {
	session *core.Session
	name    string
}

type seenPause struct {
	observed *schedule.Observed
	record   schedule.PauseRecord
}

func (s *seenPauses) note(session *core.Session, name string, observed *schedule.Observed, record schedule.PauseRecord) {
	s.entries.Store(seenKey{session, name}, seenPause{observed, record})
}

func (s *seenPauses) find(session *core.Session, name string) seenPause {
	entry, _ := s.entries.Load(seenKey{session, name})
	pause, _ := entry.(seenPause)
	return pause
}
