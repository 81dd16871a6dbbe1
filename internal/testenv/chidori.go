package testenv

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"terraform-provider-agentplane/internal/testenv/tools"
)

// StepsAgent does what its input's steps say, and returns the list of their results. A step is one of
// {prompt}, {ask}, {signal, timeoutMs}, {write}, {call, steps}, {undo}, {log} and {fail}.
const StepsAgent = `import { chidori, run } from "chidori:agent";

run(async (input: any) => {
  const results = [];
  for (const step of input.steps ?? [{ prompt: "Hello" }]) {
    if (step.prompt) results.push(await chidori.prompt(step.prompt, { model: step.model }));
    if (step.ask) results.push(await chidori.input(step.ask));
    if (step.signal) results.push(await chidori.signal(step.signal, { timeoutMs: step.timeoutMs }));
    if (step.write) results.push((await chidori.workspace.write(step.write, "text")).path);
    if (step.call) results.push(await chidori.callAgent(step.call, { steps: step.steps }));
    if (step.undo) await chidori.compensation.register("undo", step.undo, { steps: step.steps });
    if (step.log) await chidori.log(step.log);
    if (step.fail) throw new Error(step.fail);
  }
  return results;
});
`

// Chidori is a real Chidori server of one test's own, which serves agent.ts.
type Chidori struct {
	API
	// Dir holds its agents, and is their workspace.
	Dir string
	// Model is its default model, and counts its calls.
	Model Script
}

// ChidoriOptions adjusts a server.
type ChidoriOptions struct {
	// Agent is the source of agent.ts. The default is [StepsAgent].
	Agent string
	// Replies are the model's. The default is [DefaultText].
	Replies []Reply
	// Env holds further environment variables, as NAME=value.
	Env []string
	// BareName starts the server with "agent.ts" in place of a whole path.
	BareName bool
}

// StartChidori starts an empty server that stops when the test ends. It takes a fraction of a second.
func StartChidori(t T, options ChidoriOptions) Chidori {
	t.Helper()
	SkipIfShort(t)
	program, err := tools.Chidori.Path(t.Context())
	Check(t, err)
	port, err := FreePort(t.Context())
	Check(t, err)
	if options.Replies == nil {
		options.Replies = []Reply{Say(DefaultText)}
	}
	server := Chidori{API: API{URL: fmt.Sprintf("http://127.0.0.1:%d", port)}, Dir: t.TempDir(), Model: NewScript(t, options.Replies...)}
	server.Write(t, "agent.ts", cmp.Or(options.Agent, StepsAgent))
	agent := "agent.ts"
	if !options.BareName {
		agent = filepath.Join(server.Dir, agent)
	}
	process, err := StartProcess(t.Context(), ProcessSpec{
		// Only a trusted server lets a supervised session ask for approval.
		Command: []string{program, "serve", agent, "--host", "127.0.0.1", "--port", strconv.Itoa(port), "--no-isolate", "--trusted"},
		Env:     append([]string{"CHIDORI_OPENAI_COMPAT_URL=" + SharedModel().URL, "CHIDORI_MODEL=" + server.Model.Name}, options.Env...),
		Dir:     server.Dir,
		Ready:   Answers(server.URL + "/health"),
	})
	Check(t, err)
	t.Cleanup(process.Stop)
	return server
}

// Write creates or edits a file in the server's folder. The server reads its agents afresh for each run.
func (c Chidori) Write(t T, name, source string) {
	t.Helper()
	path := filepath.Join(c.Dir, name)
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(source), 0o600))
}

// ChidoriSession is what tests look at in a session.
type ChidoriSession struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Error  string `json:"error"`
}

// Create posts a request for a session, and returns the session once it pauses or ends.
func (c Chidori) Create(t T, request string) ChidoriSession {
	t.Helper()
	var session ChidoriSession
	c.Must(t, http.MethodPost, "/sessions", request).Decode(t, &session)
	return session
}

// RunSteps runs [StepsAgent] under supervision, so that a write waits for approval, and returns the session's id.
func (c Chidori) RunSteps(t T, steps string) string {
	t.Helper()
	return c.Create(t, `{"policy_profile": "supervised", "input": {"steps": [`+steps+`]}}`).ID
}

// Session reads one session.
func (c Chidori) Session(t T, id string) ChidoriSession {
	t.Helper()
	var session ChidoriSession
	c.Get(t, "/sessions/"+id, &session)
	return session
}

// Sessions lists the sessions, newest first.
func (c Chidori) Sessions(t T) []ChidoriSession {
	t.Helper()
	var reply struct {
		Sessions []ChidoriSession `json:"sessions"`
	}
	c.Get(t, "/sessions", &reply)
	return reply.Sessions
}

// ExpectModelCalls ends the test unless the model has been called exactly that often.
func (c Chidori) ExpectModelCalls(t T, want int) {
	t.Helper()
	if got := len(c.Model.Requests(t)); got != want {
		t.Fatalf("the model was called %d times, want %d", got, want)
	}
}

// ChidoriProviderBlock returns the provider's configuration for the Chidori server at a URL.
func ChidoriProviderBlock(url string) string {
	return fmt.Sprintf(`
provider "agentplane" {
  chidori {
    server_url = %q
  }
}
`, url)
}
