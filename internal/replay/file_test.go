package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/replay"
	"terraform-provider-agentplane/internal/testenv"
)

const minimal = `{"session_id": "s", "input": null, "output": null, "call_log": [
  {"seq": 1000000000001, "function": "http", "args": {"ratio": 1.0, "url": "a&b"}, "result": null, "duration_ms": 1, "timestamp": "2026-01-02T03:04:05.123456789Z"}
], "snapshot_manifest": {"entry": {"path": "C:\\agents\\a.ts", "hash": "h"}, "vfs": {"kept": true}}}`

func TestSaveIsPrivateAndKeepsEveryValue(t *testing.T) {
	t.Parallel()
	fixture, err := replay.Parse([]byte("\uFEFF" + strings.ReplaceAll(minimal, "\n", "\r\n")))
	testenv.Check(t, err)
	if agent := fixture.Manifest.Agent(); agent != "a.ts" {
		t.Errorf("the agent is %q", agent)
	}
	path := filepath.Join(t.TempDir(), "new", "folder", "checkpoint.json")
	testenv.Check(t, fixture.Save(path))
	testenv.Check(t, os.Chmod(path, 0o644))
	testenv.Check(t, fixture.Save(path))

	info, err := os.Stat(path)
	testenv.Check(t, err)
	if entries, _ := os.ReadDir(filepath.Dir(path)); info.Mode().Perm() != 0o600 || len(entries) != 1 {
		t.Errorf("the file has the mode %v, and its folder %d entries", info.Mode(), len(entries))
	}
	text, err := os.ReadFile(path)
	testenv.Check(t, err)
	for _, want := range []string{`"output": null`, "1000000000001", `"ratio": 1.0`, `"a&b"`, `"result": null`, ".123456789Z", `"kept": true`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the file lacks %s:\n%s", want, text)
		}
	}
}

func TestSaveLeavesOtherFilesAlone(t *testing.T) {
	t.Parallel()
	fixture, err := replay.Parse([]byte(minimal))
	testenv.Check(t, err)
	path := filepath.Join(t.TempDir(), "package.json")
	testenv.Check(t, os.WriteFile(path, []byte(`{"name": "mine"}`), 0o600))
	testenv.ExpectError(t, fixture.Save(path), "was left as it is")
	testenv.ExpectError(t, fixture.Save(filepath.Dir(path)), "is not a file")
	if text, _ := os.ReadFile(path); string(text) != `{"name": "mine"}` {
		t.Errorf("the file now holds %s", text)
	}
}

func TestBadFilesAreExplainedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                                     "not valid JSON",
		"{\n\"input\": private\n}":             "from line 2",
		minimal[:100]:                          "not valid JSON",
		strings.Repeat("[", 1<<20):             "not valid JSON",
		`["private"]`:                          "not an object with a call_log",
		`{"input": "private"}`:                 "not an object with a call_log",
		`{"id": "s", "call_log": []}`:          "has no input",
		`{"call_log": [{"seq": "private"}]}`:   "seq has the wrong type",
		`{"input": 1, "call_log": [{"a": 1}]}`: "entry 1 of its call_log lacks",
		`{"input": 1, "call_log": [{"timestamp": "private"}]}`: "RFC 3339",
	} {
		_, err := replay.Parse([]byte(text))
		testenv.ExpectError(t, err, want)
		if strings.Contains(err.Error(), "private") {
			t.Errorf("the error quotes the file: %v", err)
		}
	}

	huge := filepath.Join(t.TempDir(), "huge.json")
	testenv.Check(t, os.WriteFile(huge, nil, 0o600))
	testenv.Check(t, os.Truncate(huge, 64<<20+1))
	_, err := replay.Load(huge)
	testenv.ExpectError(t, err, "limit of 64 MiB")
}
