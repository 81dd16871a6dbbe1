package chidori

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/transport"
)

// Checkpoint is a session's call log. It holds prompts, answers and request headers: keep it out of
// state, logs and messages.
type Checkpoint struct {
	// CallLog is not sorted by Seq.
	CallLog []Record `json:"call_log"`
	// Manifest is nil if the run threw before its first pause, or came from a recipe.
	Manifest *Manifest `json:"snapshot_manifest,omitempty"`
}

// Record is one call that an agent made.
type Record struct {
	Seq       uint64          `json:"seq"`
	ParentSeq *uint64         `json:"parent_seq,omitempty"`
	Function  string          `json:"function"`
	Args      json.RawMessage `json:"args"`
	// Result, like Args, stays as it came: to the server 0 and 0.0 are different values.
	Result     json.RawMessage `json:"result"`
	DurationMS uint64          `json:"duration_ms"`
	Usage      *Usage          `json:"token_usage,omitempty"`
	Timestamp  time.Time       `json:"timestamp"`
	Error      *string         `json:"error,omitempty"`
}

// Arg gives one of the call's arguments, if it is text.
func (r Record) Arg(name string) string {
	var args map[string]json.RawMessage
	var text string
	if json.Unmarshal(r.Args, &args) != nil || json.Unmarshal(args[name], &text) != nil {
		return ""
	}
	return text
}

// subjectArgs are the arguments that come from an agent's code, not from its conversation.
var subjectArgs = map[string]string{
	"prompt": "model", "call_agent": "path", "spawn_actor": "source", "spawn_agent": "source",
	"workspace": "action", "tool": "name", "signal": "name", "step": "name", "memo": "name",
}

// Subject is the model, file, tool or signal that the call was for, if any. It is safe to show.
func (r Record) Subject() string {
	if name, ok := subjectArgs[r.Function]; ok {
		return r.Arg(name)
	}
	return ""
}

// TemplateFile is the file that a call of chidori.template rendered, which the server knows by its ending, or else "".
func (r Record) TemplateFile() string {
	if r.Function != "template" {
		return ""
	}
	if file := r.Arg("template"); slices.Contains([]string{".jinja", ".j2"}, path.Ext(file)) {
		return file
	}
	return ""
}

// BySeq returns the records in the order of their calls.
func BySeq(log []Record) []Record {
	return slices.SortedStableFunc(slices.Values(log), func(a, b Record) int { return cmp.Compare(a.Seq, b.Seq) })
}

// Usage counts one model call's tokens. The counters do not overlap: Input leaves out cached input.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheWrite int64 `json:"cache_creation_tokens,omitempty"`
	CacheRead  int64 `json:"cache_read_tokens,omitempty"`
}

// Manifest describes the runtime and the source that a run used.
type Manifest struct {
	RunID string `json:"run_id"`
	Kind  string `json:"snapshot_kind"`
	ABI   struct {
		TypeScriptRuntime int64  `json:"typescript_runtime"`
		QuickJSSnapshot   int64  `json:"quickjs_snapshot"`
		EngineFork        string `json:"engine_fork"`
	} `json:"abi"`
	Policy map[string]string `json:"policy"`
	Entry  SourceFile        `json:"entry"`
	// Modules are the entry's imports. Sub-agent, branch and actor files are not among them.
	Modules []SourceFile `json:"modules"`
	Pending *struct {
		Seq       uint64    `json:"seq"`
		Kind      string    `json:"kind"`
		Function  string    `json:"function"`
		CreatedAt time.Time `json:"created_at"`
	} `json:"pending"`
	DefaultModel string `json:"default_model"`
	// CallLogLength follows the run itself, so it is ahead of a session whose last leg was not stored.
	CallLogLength int       `json:"call_log_len"`
	CreatedAt     time.Time `json:"created_at"`

	// whole keeps the other fields for a saved checkpoint.
	whole json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Manifest) UnmarshalJSON(data []byte) error {
	type fields Manifest
	m.whole = append(json.RawMessage(nil), data...)
	return json.Unmarshal(data, (*fields)(m))
}

// MarshalJSON gives the manifest back as it was read.
func (m *Manifest) MarshalJSON() ([]byte, error) {
	return m.whole.MarshalJSON()
}

// Agent is the name of the file that ran. It is empty without a manifest: nothing else records it.
func (m *Manifest) Agent() string {
	if m == nil {
		return ""
	}
	return m.Entry.Name()
}

// Imports are the Modules with their paths from the entry's folder, which are the same on every machine.
func (m *Manifest) Imports() (imports []SourceFile) {
	if m == nil {
		return nil
	}
	slashed := strings.NewReplacer(`\`, "/").Replace
	for _, module := range m.Modules {
		if relative, err := filepath.Rel(path.Dir(slashed(m.Entry.Path)), slashed(module.Path)); err == nil {
			module.Path = filepath.ToSlash(relative)
		}
		imports = append(imports, module)
	}
	return imports
}

// SourceFile is a file on the server's disk.
type SourceFile struct {
	Path string `json:"path"`
	// Hash is "fnv1a64:" and 16 hex digits.
	Hash string `json:"hash"`
}

// Name is the last part of the path, on whichever system the server runs.
func (f SourceFile) Name() string {
	return f.Path[strings.LastIndexAny(f.Path, `/\`)+1:]
}

// Checkpoint reads a session's call log and manifest. The server rewrites a manifest in place, as it does just after
// a cancellation, and meanwhile says that there is none. So a run that should have one is read again.
func (c *Client) Checkpoint(ctx context.Context, id string) (Checkpoint, error) {
	const firstWait, lastWait = 25 * time.Millisecond, 400 * time.Millisecond
	for wait := firstWait; ; wait *= 2 {
		var reply struct {
			Checkpoint
			RunID string `json:"run_id"`
		}
		err := c.sendAbout(ctx, id, get("checkpoint"), expect(&reply, func() bool { return reply.CallLog != nil }))
		if err != nil || reply.Manifest != nil || reply.RunID == "" || wait > lastWait {
			return reply.Checkpoint, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply.Checkpoint, ctx.Err()
		}
	}
}

// Manifest reads a session's manifest alone.
func (c *Client) Manifest(ctx context.Context, id string) (*Manifest, error) {
	var reply Checkpoint
	err := c.sendAbout(ctx, id, get("snapshot"), expect(&reply, func() bool { return reply.Manifest != nil }))
	if status, ok := transport.AsStatus(err, http.StatusNotFound); ok && status.Says("Snapshot manifest not found") {
		if reply, err = c.Checkpoint(ctx, id); err != nil || reply.Manifest != nil {
			return reply.Manifest, err
		}
		return nil, fmt.Errorf("session %q %w. The server keeps none for a recipe's run or for one that failed before its first pause, "+
			"and loses them with its .chidori/runs folder", id, ErrNoManifest)
	}
	return reply.Manifest, err
}
