package replay

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/finding"
)

const hashPrefix = "fnv1a64:"

var hashDigits = regexp.MustCompile(`^[0-9a-f]{16}$`)

// ParseHash reads a source hash, with or without its prefix.
func ParseHash(text string) (string, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), hashPrefix)
	if !hashDigits.MatchString(digits) {
		return "", fmt.Errorf(`%q is not one of Chidori's source hashes, such as "fnv1a64:31db7be10fcce819". Copy it from the failed check`, text)
	}
	return hashPrefix + digits, nil
}

// compareSources fails on a file that is neither as recorded nor accepted. A replay does not compare
// system prompts, so an edit to one shows nowhere else. Folders are left out: they differ between machines.
func compareSources(recorded, current *chidori.Manifest, accepted []string) error {
	if current == nil {
		return errors.New("the replay matched, but the server kept no manifest of it, so the source cannot be compared. " +
			"Check that the server can write to its agent's folder")
	}
	var changed []chidori.SourceFile
	if recorded == nil || recorded.Entry.Hash != current.Entry.Hash {
		changed = append(changed, current.Entry)
	}
	for _, module := range current.Modules {
		same := func(old chidori.SourceFile) bool { return old.Hash == module.Hash && old.Name() == module.Name() }
		if recorded == nil || !slices.ContainsFunc(recorded.Modules, same) {
			changed = append(changed, module)
		}
	}
	var lines []string
	for _, file := range changed {
		if !isAccepted(file.Hash, accepted) {
			lines = append(lines, fmt.Sprintf("  %q, # %s", file.Hash, file.Name()))
		}
	}
	if lines == nil {
		return nil
	}
	summary, cause := "The agent's source has changed", "the source is not the one that was recorded"
	if recorded == nil {
		summary, cause = "The agent's source cannot be compared", "the checkpoint has no snapshot_manifest to compare the source with"
	}
	return finding.Errorf("accepted_source_hashes", summary,
		"The replay matched, call for call and in its output, but %s. A replay cannot see an edited system prompt, so review the code, "+
			"and then either save a new checkpoint or add this to accepted_source_hashes:\n\n%s", cause, strings.Join(lines, "\n"))
}

func isAccepted(hash string, accepted []string) bool {
	return slices.ContainsFunc(accepted, func(text string) bool {
		parsed, err := ParseHash(text)
		return err == nil && parsed == hash
	})
}

// unchecked warns of the files that a replay neither runs nor hashes: it copies their recorded results.
func unchecked(log []chidori.Record) finding.List {
	var calls []string
	for _, record := range chidori.BySeq(log) {
		runsFile := slices.Contains([]string{"call_agent", "branch", "spawn_actor", "spawn_agent"}, record.Function)
		if runsFile && record.ParentSeq == nil && !slices.Contains(calls, name(record)) {
			calls = append(calls, name(record))
		}
	}
	var warnings finding.List
	if calls != nil {
		warnings.Warnf("", "The replay did not check every file", "The replay matched. But it takes the result of %s from the recording, "+
			"so an edit to the files that run there would pass. Give each of them a checkpoint of its own.", strings.Join(calls, " and "))
	}
	return warnings
}
