package agents_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/testenv"
)

// fixture is a workspace on the real server, behind a proxy. In the texts that it takes, NAME stands for a
// name of the test's own.
type fixture struct {
	*testenv.Workspace
	t      *testing.T
	server testenv.Conductor
	proxy  *testenv.Proxy
	name   string
}

func newFixture(t *testing.T, config string) fixture {
	t.Parallel()
	server := testenv.SharedConductor(t)
	f := fixture{t: t, server: server, proxy: testenv.NewProxy(t, server.URL), name: testenv.Name("agent")}
	return f.another(config)
}

// another is a second workspace, with an empty state.
func (f fixture) another(config string) fixture {
	f.Workspace = testenv.NewWorkspace(f.t, "")
	f.Write("provider.tf", testenv.ProviderBlock(f.proxy.URL))
	f.configure(config)
	return f
}

func (f fixture) named(text string) string { return strings.ReplaceAll(text, "NAME", f.name) }

func (f fixture) configure(config string) { f.Config(f.named(config)) }

// definition is the agent as the server keeps it, or "" if there is none.
func (f fixture) definition(name string) string {
	reply := f.server.Do(f.t, http.MethodGet, "/agent/"+url.PathEscape(f.named(name)), "")
	if reply.Status == http.StatusNotFound {
		return ""
	}
	return reply.Body
}

func (f fixture) expectDefinition(name string, parts ...string) {
	f.t.Helper()
	definition := f.definition(name)
	for _, part := range parts {
		if !strings.Contains(definition, f.named(part)) {
			f.t.Errorf("the server's %s lacks %s: %s", name, part, definition)
		}
	}
}

// deployElsewhere deploys YAML or JSON as an SDK would.
func (f fixture) deployElsewhere(config string) {
	f.t.Helper()
	f.server.Deploy(f.t, string(parse(f.t, f.named(config)).JSON()))
}

// redeploy edits the server's agent behind Terraform's back.
func (f fixture) redeploy(name, from, to string) {
	f.t.Helper()
	f.expectDefinition(name, from)
	f.server.Deploy(f.t, strings.Replace(f.definition(name), from, to, 1))
}

func (f fixture) expectNoWrites() {
	f.t.Helper()
	if writes := f.proxy.Count("POST /api/agent/deploy") + f.proxy.Count("DELETE *") + f.proxy.Count("PUT *"); writes > 0 {
		f.t.Errorf("%d writes were sent", writes)
	}
}

// changedLines returns the lines that a plan marks as added or removed.
func changedLines(plan testenv.Result) []string {
	var lines []string
	for line := range strings.Lines(plan.Stdout) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "+ ") || strings.HasPrefix(line, "- ") {
			lines = append(lines, line)
		}
	}
	return lines
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	testenv.Check(t, err)
	return string(content)
}

func parse(t *testing.T, text string) *document.Value {
	t.Helper()
	value, err := document.Parse(text)
	testenv.Check(t, err)
	return value
}

// manifest is a resource with the text as its definition.
func manifest(label, text string) string {
	return "resource \"agentplane_deployment_manifest\" \"" + label + "\" {\n  definition = <<EOT\n" + text + "\nEOT\n}\n"
}

// typed is a resource with a name, a model and further arguments.
func typed(label, name, arguments string) string {
	return "resource \"agentplane_deployment\" \"" + label + "\" {\n  name = \"" + name + "\"\n  model = \"openai/m\"\n" + arguments + "\n}\n"
}

func importBlock(to, name string) string {
	return "import {\n  to = " + to + "\n  id = \"" + name + "\"\n}\n"
}

// httpTool is a tool block with further arguments for its http block.
func httpTool(name, arguments string) string {
	return "tool {\n name = \"" + name + "\"\n http {\n url = \"http://127.0.0.1:1\"\n " + arguments + "\n }\n}\n"
}
