package agent_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

// fixture is the real server behind a proxy. In the texts that it takes, NAME stands for a name of the test's own.
type fixture struct {
	*testing.T
	server testenv.Conductor
	proxy  *testenv.Proxy
	name   string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	server := testenv.SharedConductor(t)
	return fixture{T: t, server: server, proxy: testenv.NewProxy(t, server.URL), name: testenv.Name("agent")}
}

func (f fixture) named(text string) string { return strings.ReplaceAll(text, "NAME", f.name) }

// deployer is that of a new Terraform command.
func (f fixture) deployer() *agent.Deployer { return agent.NewDeployer(f.client()) }

// listingDeployer refreshes from the server's list, as for a large workspace.
func (f fixture) listingDeployer() *agent.Deployer {
	client := f.client()
	client.ExpectAgentReads(100)
	return agent.NewDeployer(client)
}

func (f fixture) client() *conductor.Client {
	base, err := transport.ParseBaseURL(f.proxy.URL)
	testenv.Check(f, err)
	client, err := conductor.New(transport.Config{BaseURL: base, MaxRetries: 2, RetryDelay: time.Millisecond}, conductor.Credentials{})
	testenv.Check(f, err)
	return client
}

func (f fixture) check(text string) (*agent.Plan, error) {
	f.Helper()
	return f.deployer().Check(f.Context(), parse(f.T, f.named(text)))
}

func (f fixture) plan(text string) *agent.Plan {
	f.Helper()
	plan, err := f.check(text)
	testenv.Check(f, err)
	return plan
}

func (f fixture) tryCreate(text string) (agent.Result, error) {
	f.Helper()
	return f.deployer().Create(f.Context(), f.plan(text), "Import it.")
}

func (f fixture) create(text string) agent.Record {
	f.Helper()
	result, err := f.tryCreate(text)
	testenv.Check(f, err)
	return *result.Record
}

func (f fixture) update(text string, previous agent.Record) agent.Record {
	f.Helper()
	result, err := f.deployer().Update(f.Context(), f.plan(text), previous)
	testenv.Check(f, err)
	return *result.Record
}

func (f fixture) observe(text string, record agent.Record) agent.Observation {
	f.Helper()
	seen, err := f.deployer().Observe(f.Context(), record)
	testenv.Check(f, err)
	seen.Compare(parse(f.T, f.named(text)))
	return seen
}

// deployElsewhere deploys as an SDK would.
func (f fixture) deployElsewhere(text string) {
	f.Helper()
	f.server.Deploy(f, string(parse(f.T, f.named(text)).Config().JSON()))
}

func (f fixture) stored(name string) testenv.Response {
	f.Helper()
	return f.server.Do(f, http.MethodGet, "/agent/definitions/"+url.PathEscape(f.named(name)), "")
}

// edit rewrites a stored workflow through the metadata API.
func (f fixture) edit(name, from, to string) {
	f.Helper()
	body := f.stored(name).Body
	if !strings.Contains(body, from) {
		f.Fatalf("the stored workflow lacks %q", from)
	}
	f.server.Must(f, http.MethodPut, "/metadata/workflow", "["+strings.Replace(body, from, to, 1)+"]")
}

func (f fixture) plainWorkflow(name string, version int) {
	f.Helper()
	f.server.Must(f, http.MethodPut, "/metadata/workflow", fmt.Sprintf(
		`[{"name":%q,"version":%d,"schemaVersion":2,"tasks":[{"name":"n","taskReferenceName":"n","type":"NOOP"}]}]`, f.named(name), version))
}

func (f fixture) expectExists(want bool, names ...string) {
	f.Helper()
	for _, name := range names {
		if exists := f.stored(name).Status == http.StatusOK; exists != want {
			f.Errorf("%s exists = %t, want %t", name, exists, want)
		}
	}
}

const simple = "{name: NAME, model: openai/m, instructions: Greet 😀 and \\ud83d.}"

// parent is an agent with one inline child.
func parent(name, child string) string {
	return fmt.Sprintf("{name: %s, model: openai/m, tools: [{name: ask, toolType: agent_tool, config: {agentConfig: %s}}]}", name, child)
}

func child(name, instructions string) string {
	return fmt.Sprintf("{name: %s, model: openai/m, instructions: %s}", name, instructions)
}
