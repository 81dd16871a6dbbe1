package replay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/replay"
	"terraform-provider-agentplane/internal/testenv"
)

const (
	strict = "CHIDORI_REPLAY_STRICT=1"
	first  = `const a = await chidori.prompt("private one", { system: "Be brief.", temperature: 0 });`
	second = `const b = await chidori.prompt("private two");`
	finish = `return { a, length: 3 };`
)

func agent(lines ...string) string {
	return "import { chidori, run } from \"chidori:agent\";\nrun(async () => {\n" + strings.Join(lines, "\n") + "\n});\n"
}

func hashOf(source string) string {
	hash := fnv.New64a()
	hash.Write([]byte(source))
	return fmt.Sprintf("fnv1a64:%016x", hash.Sum64())
}

// gate is a server, and a fixture that it has recorded.
type gate struct {
	testenv.Chidori
	replay.Check
	client *chidori.Client
}

func startGate(t *testing.T, source string, env ...string) *gate {
	t.Helper()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{Agent: source, Env: env})
	return &gate{Chidori: server, client: chidoritest.Client(t, server.URL)}
}

func recordGate(t *testing.T, source string, env ...string) *gate {
	t.Helper()
	g := startGate(t, source, env...)
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	return g
}

// record goes by way of a file, so that every test also shows that saving loses nothing.
func (g *gate) record(t *testing.T, id string) {
	t.Helper()
	fixture, err := replay.Record(t.Context(), g.client, id)
	testenv.Check(t, err)
	path := filepath.Join(t.TempDir(), "checkpoint.json")
	testenv.Check(t, fixture.Save(path))
	g.Fixture, err = replay.Load(path)
	testenv.Check(t, err)
}

func (g *gate) check(t *testing.T) error {
	t.Helper()
	_, err := g.Run(t.Context(), g.client)
	if err != nil && strings.Contains(err.Error(), "private") {
		t.Errorf("the error quotes a prompt: %v", err)
	}
	return err
}

func TestEditsAreCaughtWithoutAModelCall(t *testing.T) {
	t.Parallel()
	const extra = `await chidori.prompt("private three");`
	edits := map[string]struct {
		source string
		want   []string
	}{
		"changed prompt": {
			agent(first, strings.Replace(second, "two", "2", 1), finish),
			[]string{"The replay diverged", "At step 2 the agent now makes a call of prompt", "with another `text`. See agent.ts:4."},
		},
		"changed model": {
			agent(first, `await chidori.prompt("private two", { model: "other" });`, finish), []string{"At step 2", "with another `model`."},
		},
		"other function": {
			agent(first, `await chidori.log("private");`, finish), []string{"At step 2 the recording has a call of prompt", "now calls `log`"},
		},
		"added last":     {agent(first, second, extra, finish), []string{"At step 3 the agent now calls `prompt`, which the recording does not hold"}},
		"added first":    {agent(extra, first, second, finish), []string{"At step 1"}},
		"added, caught":  {agent(first, second, "try {", extra, "} catch {}", finish), []string{"At step 3 the agent now makes a call that the recording does not"}},
		"added question": {agent(first, second, `await chidori.input("private?");`, finish), []string{"At step 3", "`input`"}},
		"added signal":   {agent(first, second, `await chidori.signal("go", { timeoutMs: 1 });`, extra, finish), []string{"At step 3", "`signal`"}},
		"added write":    {agent(first, second, `await chidori.workspace.write("f", "private");`, finish), []string{"At step 3"}},
		"removed last":   {agent(first, finish), []string{"At step 2 the recording has a call of prompt", "which the agent no longer makes"}},
		"removed first":  {agent(second, "return b;"), []string{"At step 1", "`text`"}},
		"changed output": {
			agent(first, second, "return { a, length: 4, b: [] };"),
			[]string{"another output", "output.length: expected 3, got 4", "output.b: expected nothing, got []"},
		},
		"returned divergence": {
			agent(first, `try { await chidori.prompt("private 2"); } catch (e) { return e.message; }`), []string{"another output"},
		},
		"throws":           {agent(first, second, `throw new Error("boom");`), []string{"The replay failed", "boom"}},
		"does not compile": {agent("const = ;"), []string{"The replay failed"}},
	}
	for name, env := range map[string][]string{"ordinary": nil, "strict": {strict}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := recordGate(t, agent(first, second, finish), env...)
			result, err := g.Run(t.Context(), g.client)
			testenv.Check(t, err)
			if want := `{"a":"` + testenv.DefaultText + `","length":3}`; string(result.Output) != want || g.Session(t, result.SessionID).Status != "completed" {
				t.Errorf("got %s, want %s from a completed session", result.Output, want)
			}
			for name, edit := range edits {
				t.Run(name, func(t *testing.T) {
					g.Write(t, "agent.ts", edit.source)
					g.AcceptedHashes = []string{hashOf(edit.source)} // That excuses none of these.
					testenv.ExpectError(t, g.check(t), edit.want...)
					g.ExpectModelCalls(t, 2)
				})
			}
		})
	}
}

func TestManyExtraCallsCostNothingOnAStrictServer(t *testing.T) {
	t.Parallel()
	retrying := agent(first, `for (let i = 0; i < 66; i++) { try { await chidori.prompt("private again"); } catch {} }`, finish)
	ordinary, strictGate := recordGate(t, agent(first, finish)), recordGate(t, agent(first, finish), strict)
	ordinary.Write(t, "agent.ts", retrying)
	testenv.ExpectError(t, ordinary.check(t), "At step 2", "ran live and were billed: 2", strict)
	ordinary.ExpectModelCalls(t, 3)

	strictGate.Write(t, "agent.ts", retrying)
	testenv.ExpectError(t, strictGate.check(t), "At step 2")
	strictGate.ExpectModelCalls(t, 1)
}

func TestPausePastTheGuardsIsCancelled(t *testing.T) {
	t.Parallel()
	g := recordGate(t, agent(first, finish))
	g.Write(t, "agent.ts", agent(first, `for (let i = 0; i < 64; i++) { try { await chidori.log("x"); } catch {} }`, `await chidori.signal("go");`))
	testenv.ExpectError(t, g.check(t), "The agent now waits")
	if status := g.Sessions(t)[0].Status; status != "cancelled" {
		t.Errorf("the replay is %s", status)
	}
}

func TestSessionWithPausesWritesAndSubAgentsReplays(t *testing.T) {
	t.Parallel()
	g := startGate(t, "", strict)
	g.Write(t, "child.ts", testenv.StepsAgent)
	id := g.RunSteps(t, `{"prompt": "<private & one>"}, {"call": "child.ts"}, {"ask": "private?"}, {"log": "note"}`)
	_, err := replay.Record(t.Context(), g.client, id)
	testenv.ExpectError(t, err, "has the status paused")
	g.Must(t, "POST", "/sessions/"+id+"/resume", `{"response": "yes"}`)
	g.record(t, id)
	result, err := g.Run(t.Context(), g.client)
	if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Detail, "call_agent (child.ts)") {
		t.Errorf("got %+v, %v; want a pass that warns of the sub-agent", result.Warnings, err)
	}
	g.ExpectModelCalls(t, 2)

	g = startGate(t, "")
	id = g.RunSteps(t, `{"write": "a.txt"}, {"signal": "go"}, {"prompt": "private"}`)
	g.Must(t, "POST", "/sessions/"+id+"/approve", `{}`)
	g.Must(t, "POST", "/sessions/"+id+"/signal", `{"name": "go", "payload": 1.5}`)
	g.record(t, id)
	testenv.Check(t, g.check(t))
	g.Write(t, "agent.ts", strings.Replace(testenv.StepsAgent, `"text"`, `"longer text"`, 1))
	testenv.ExpectError(t, g.check(t), "At step 1 the agent now makes a call of workspace (write) with other arguments")
	g.ExpectModelCalls(t, 1)
}

func TestRecordedRequestsAndToolsDoNotRunAgain(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer shop.Close()
	source := `import { defineTool } from "chidori:agent";` + agent(
		`const order = async () => (await fetch("`+shop.URL+`", { headers: { Authorization: "private" } })).status;`,
		`const tool = defineTool({ name: "order", description: "Look up", parameters: { type: "object" }, run: order });`,
		`return [await order(), await chidori.prompt("private", { tools: [tool] })];`)
	g := startGate(t, source, "CHIDORI_HTTP_ALLOW_HOSTS=127.0.0.1")
	g.Model.Replace(t, testenv.CallTool("order", "{}"), testenv.Say("Found."))
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	testenv.Check(t, g.check(t))

	g.Write(t, "agent.ts", strings.Replace(source, `Authorization: "private"`, `Authorization: "private 2"`, 1))
	testenv.ExpectError(t, g.check(t), "At step 1 the agent now makes a call of http with another `headers`")
	g.ExpectModelCalls(t, 2)
	if got := requests.Load(); got != 2 {
		t.Errorf("the shop got %d requests, want the 2 of the recording", got)
	}
}

func TestGapsThatBranchesLeaveAreGuarded(t *testing.T) {
	t.Parallel()
	const branch = `await chidori.branch([{ label: "one", source: "child.ts", input: {} }]);`
	g := startGate(t, agent(first, branch, finish))
	g.Write(t, "child.ts", testenv.StepsAgent)
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	if log := chidori.BySeq(g.Fixture.CallLog); log[len(log)-1].Seq < 1000 {
		t.Fatal("the log has no gap")
	}
	testenv.Check(t, g.check(t))

	g.Write(t, "agent.ts", agent(first, "try {", second, "} catch {}", second, finish))
	testenv.ExpectError(t, g.check(t), "At step 3")
	g.ExpectModelCalls(t, 2)
}

func TestRecordedAgentIsTheOneReplayed(t *testing.T) {
	t.Parallel()
	g := startGate(t, "")
	g.Write(t, "other.ts", agent(first, finish))
	g.record(t, g.Create(t, `{"agent": "other.ts", "input": {}}`).ID)
	testenv.Check(t, g.check(t))

	testenv.Check(t, os.Rename(filepath.Join(g.Dir, "other.ts"), filepath.Join(g.Dir, "renamed.ts")))
	testenv.ExpectError(t, g.check(t), "needs other.ts", "set agent")
	g.Agent = "renamed"
	testenv.Check(t, g.check(t))
	g.ExpectModelCalls(t, 1)
}

func TestFixtureReplaysOnAnotherServer(t *testing.T) {
	t.Parallel()
	source := agent(first, finish)
	g := recordGate(t, source)
	other := testenv.StartChidori(t, testenv.ChidoriOptions{Agent: source, BareName: true, Env: []string{strict, "CHIDORI_MODEL=" + g.Model.Name}})
	g.client = chidoritest.Client(t, other.URL)
	testenv.Check(t, g.check(t))
	g.ExpectModelCalls(t, 1)
}

func TestCheckpointsOfTheSDKs(t *testing.T) {
	t.Parallel()
	source := agent(first, finish)
	g := recordGate(t, source)
	// Like JavaScript, Go writes the number 0.0 as 0 once it has decoded it.
	var saved map[string]any
	g.Get(t, "/sessions/"+g.Fixture.SessionID+"/checkpoint", &saved)
	text := testenv.JSON(t, map[string]any{"session_id": "s", "input": struct{}{}, "call_log": saved["call_log"], "snapshot_manifest": saved["snapshot_manifest"]})
	if !strings.Contains(text, `"temperature":0,`) {
		t.Fatalf("the file is not as JavaScript writes it: %s", text)
	}
	var err error
	g.Fixture, err = replay.Parse([]byte(text))
	testenv.Check(t, err)
	testenv.ExpectError(t, g.check(t), "holds no output", "expected_output")

	g.ExpectedOutput = json.RawMessage(`{"length": 3.0, "a": "other"}`)
	testenv.ExpectError(t, g.check(t), `output.a: expected "other", got "`+testenv.DefaultText+`"`)
	g.ExpectedOutput = json.RawMessage(`{"length": 3.0, "a": "` + testenv.DefaultText + `"}`)
	testenv.Check(t, g.check(t))

	g.Fixture.Manifest = nil
	testenv.ExpectError(t, g.check(t), "has no snapshot_manifest", hashOf(source))
	g.AcceptedHashes = []string{hashOf(source)}
	testenv.Check(t, g.check(t))
	g.ExpectModelCalls(t, 1)
}

func TestRunWithNoCallsAndNoOutput(t *testing.T) {
	t.Parallel()
	g := recordGate(t, agent("return null;"))
	testenv.Check(t, g.check(t))
	g.Write(t, "agent.ts", agent(first, "return null;"))
	testenv.ExpectError(t, g.check(t), "At step 1")
	g.ExpectModelCalls(t, 0)
}

func TestRecordedFailureIsNamedAsAPossibleCause(t *testing.T) {
	t.Parallel()
	g := startGate(t, agent(`try { return await chidori.prompt("private"); } catch { return "fallback"; }`))
	g.Model.Replace(t, testenv.Reply{Status: http.StatusBadRequest, Text: "no"})
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	testenv.ExpectError(t, g.check(t), `expected "fallback"`, "holds a call that failed")
}

func TestCallLogThatTheServerCannotTakeIsRefused(t *testing.T) {
	t.Parallel()
	g := recordGate(t, agent(first, finish))
	for seq := range uint64(100_000) {
		g.Fixture.CallLog = append(g.Fixture.CallLog, chidori.Record{Seq: 1000 * (seq + 1), Function: "log"})
	}
	testenv.ExpectError(t, g.check(t), "at most 2 MiB")
}

func TestLostReplies(t *testing.T) {
	t.Parallel()
	g := recordGate(t, agent(first, finish))
	proxy := testenv.NewProxy(t, g.URL)
	g.client = chidoritest.Client(t, proxy.URL)
	remove := proxy.Intercept("POST /sessions", testenv.AfterServer(testenv.ResetConnection()))
	testenv.Check(t, g.check(t))
	remove()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	proxy.Intercept("POST /sessions", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		cancel()
		testenv.Hang()(w, r, server)
	})
	_, err := g.Run(ctx, g.client)
	testenv.ExpectError(t, err, "The replay did not finish", "Session replay-")
}
