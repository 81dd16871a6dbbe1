package replay

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"terraform-provider-agentplane/internal/chidori"
)

const (
	guardFunction = "replay_guard"
	// guardsPerGap is how many unrecorded calls in a row are stopped.
	guardsPerGap = 64
	// maxGuards is more than fit in a request, so that a log full of gaps is refused before it fills memory.
	maxGuards = 32 << 10
)

// guarded returns the log with a guard at each free step that follows the start or a record. The server
// runs, and bills, a call that has no record; one that lands on a guard diverges instead. Branches and
// actors number their steps far apart, so guards at the end alone would not do.
func guarded(log []chidori.Record) []chidori.Record {
	taken := map[uint64]bool{0: true}
	for _, record := range log {
		taken[record.Seq] = true
	}
	all := append([]chidori.Record{}, log...)
	for _, record := range slices.Concat([]chidori.Record{{Seq: 0}}, log) {
		for seq := record.Seq + 1; seq-record.Seq <= guardsPerGap && !taken[seq] && len(all) < len(log)+maxGuards; seq++ {
			taken[seq] = true
			all = append(all, chidori.Record{Seq: seq, Function: guardFunction, Args: json.RawMessage("{}"), Timestamp: time.Unix(0, 0).UTC()})
		}
	}
	return all
}

const (
	idPrefix     = "replay-"
	idTimeLayout = "20060102T150405.000000000Z"
)

// newSessionID names a replay after the time of its newest recorded call. The server copies records
// with their token usage and does not mark them, so this is what tells them from calls that were paid for.
func newSessionID(log []chidori.Record) string {
	var newest time.Time
	for _, record := range log {
		if record.Timestamp.After(newest) {
			newest = record.Timestamp
		}
	}
	return idPrefix + newest.UTC().Format(idTimeLayout) + "-" + uuid.NewString()
}

// RecordedUntil gives the time up to which the calls of one of the gate's sessions are copies that
// cost nothing. For any other session it is the zero time.
func RecordedUntil(sessionID string) time.Time {
	stamp, _, _ := strings.Cut(strings.TrimPrefix(sessionID, idPrefix), "-")
	until, err := time.Parse(idTimeLayout, stamp)
	if err != nil || !strings.HasPrefix(sessionID, idPrefix) {
		return time.Time{}
	}
	return until
}
