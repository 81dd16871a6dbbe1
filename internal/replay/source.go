package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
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
// system prompts, so an edit to one shows nowhere else.
func compareSources(recorded, replayed chidori.Checkpoint, accepted []string) error {
	if replayed.Manifest == nil {
		return errors.New("the replay matched, but the server kept no manifest of it, so the source cannot be compared. " +
			"Check that the server can write to its agent's folder")
	}
	var lines []string
	for _, file := range slices.Concat(changedCode(recorded.Manifest, replayed.Manifest), changedReads(recorded.CallLog, replayed.CallLog)) {
		if line := fmt.Sprintf("  %q, # %s", file.Hash, file.Path); !isAccepted(file.Hash, accepted) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return nil
	}
	summary, cause := "The agent's source has changed", "the source is not the one that was recorded"
	if recorded.Manifest == nil {
		summary, cause = "The agent's source cannot be compared", "the checkpoint has no snapshot_manifest to compare the source with"
	}
	return finding.Errorf("accepted_source_hashes", summary,
		"The replay matched, call for call and in its output, but %s. A replay cannot see an edited system prompt, so review the code, "+
			"and then either save a new checkpoint or add this to accepted_source_hashes:\n\n%s", cause, strings.Join(lines, "\n"))
}

func changedCode(recorded, current *chidori.Manifest) (changed []chidori.SourceFile) {
	if recorded == nil || recorded.Entry.Hash != current.Entry.Hash {
		changed = append(changed, chidori.SourceFile{Path: current.Agent(), Hash: current.Entry.Hash})
	}
	before := recorded.Imports()
	for _, module := range current.Imports() {
		if !slices.Contains(before, module) {
			changed = append(changed, module)
		}
	}
	return changed
}

// changedReads lists the workspace's files that the replay read afresh, and found otherwise than the recording.
func changedReads(recorded, replayed []chidori.Record) (changed []chidori.SourceFile) {
	before := map[uint64]chidori.SourceFile{}
	for _, record := range recorded {
		before[record.Seq] = fileRead(record)
	}
	for _, record := range chidori.BySeq(replayed) {
		if file := fileRead(record); file != before[record.Seq] {
			changed = append(changed, file)
		}
	}
	return changed
}

// fileRead hashes as the server does. It is the zero value for any other call than a read.
func fileRead(record chidori.Record) chidori.SourceFile {
	var call struct{ Args struct{ Path string } }
	if record.Function != "workspace" || record.Subject() != "read" || json.Unmarshal(record.Args, &call) != nil {
		return chidori.SourceFile{}
	}
	// A read that failed has no text, and counts as an empty file.
	var content string
	_ = json.Unmarshal(record.Result, &content)
	hash := fnv.New64a()
	hash.Write([]byte(content))
	return chidori.SourceFile{Path: call.Args.Path, Hash: fmt.Sprintf("%s%016x", hashPrefix, hash.Sum64())}
}

func isAccepted(hash string, accepted []string) bool {
	return slices.ContainsFunc(accepted, func(text string) bool {
		parsed, err := ParseHash(text)
		return err == nil && parsed == hash
	})
}

// unchecked warns of the files that a replay neither runs nor hashes: it copies their recorded results.
func unchecked(log []chidori.Record) finding.List {
	var calls, templates []string
	for _, record := range chidori.BySeq(log) {
		if file := record.TemplateFile(); file != "" && record.ParentSeq == nil && !slices.Contains(templates, file) {
			templates = append(templates, file)
		}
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
	if templates != nil {
		warnings.Warnf("", "The replay did not check template files", "The replay matched. But Chidori neither renders nor hashes %s in a "+
			"replay, so an edit there would pass. Have the agent read the file with chidori.workspace.read and give its text to "+
			"chidori.template, which the replay does compare.", strings.Join(templates, " and "))
	}
	return warnings
}
