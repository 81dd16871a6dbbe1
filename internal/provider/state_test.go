package provider_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-agentplane/internal/provider"
	"terraform-provider-agentplane/internal/testenv"
)

// Each folder here has a configuration, the state that one version of the provider saved for it, and the writes that
// it sent. For a new version, copy main.tf to a new folder, give its objects new names, and set recordVariable to the
// folder's name. Never record a released version again.
const (
	statesDir      = "testdata/states"
	recordVariable = "AGENTPLANE_RECORD_STATE"

	stateFile, writesFile, variablesFile = "state.json", "writes.json", "variables.json"
)

type recordedWrite struct {
	Path string          `json:"path"`
	Body json.RawMessage `json:"body"`
}

type savedState struct {
	t   *testing.T
	dir string
}

func savedStates(t *testing.T) []string {
	t.Helper()
	dirs, err := filepath.Glob(filepath.Join(statesDir, "*"))
	testenv.Check(t, err)
	return dirs
}

func (s savedState) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	testenv.Check(s.t, err)
	return string(content)
}

func (s savedState) write(name, content string) {
	s.t.Helper()
	testenv.Check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s savedState) workspace(conductorURL, chidoriURL string) *testenv.Workspace {
	s.t.Helper()
	ws := testenv.NewWorkspace(s.t, s.read("main.tf"))
	ws.Setenv("CONDUCTOR_SERVER_URL", conductorURL)
	ws.Setenv("CHIDORI_SERVER_URL", chidoriURL)
	ws.Write("terraform.tfvars.json", s.read(variablesFile))
	return ws
}

func (s savedState) record(proxy *testenv.Proxy, chidori testenv.Chidori) {
	s.write(variablesFile, testenv.JSON(s.t, map[string]string{"session": chidori.Create(s.t, `{"input": {}}`).ID})+"\n")
	ws := s.workspace(proxy.URL, chidori.URL)
	ws.Apply("-parallelism=1")
	s.write(stateFile, ws.Read("terraform.tfstate"))
	var sent []recordedWrite
	for _, request := range slices.Concat(proxy.Requests("POST /api/agent/deploy"), proxy.Requests("POST /api/scheduler/schedules")) {
		sent = append(sent, recordedWrite{strings.TrimPrefix(request.Path, "/api"), json.RawMessage(request.Body)})
	}
	text, err := json.MarshalIndent(sent, "", "  ")
	testenv.Check(s.t, err)
	s.write(writesFile, string(text)+"\n")
	ws.Destroy()
}

func TestAccSavedStatesPlanNoChange(t *testing.T) {
	t.Parallel()
	for _, dir := range savedStates(t) {
		version := filepath.Base(dir)
		t.Run(version, func(t *testing.T) {
			saved, s := savedState{t, dir}, newScene(t)
			s.prefix = "state" + strings.ReplaceAll(version, ".", "") + "_"
			proxy, chidori := s.proxy(), testenv.StartChidori(t, testenv.ChidoriOptions{})
			if os.Getenv(recordVariable) == version {
				saved.record(proxy, chidori)
				proxy.Forget()
			}
			var sent []recordedWrite
			testenv.Check(t, json.Unmarshal([]byte(saved.read(writesFile)), &sent))
			for _, write := range sent {
				s.server.Must(t, http.MethodPost, write.Path, string(write.Body))
			}
			ws := saved.workspace(proxy.URL, chidori.URL)
			ws.Write("terraform.tfstate", saved.read(stateFile))

			ws.Must("plan", "-detailed-exitcode", "-refresh=false")
			ws.ExpectNoChanges().ExpectNoOutput("Warning")
			// Only the hashes in private state can vouch for an agent without compiling it.
			expectCount(t, "requests other than GET", proxy.Count("*")-proxy.Count("GET *"), 0)
			ws.Destroy()
			s.expectOnly()
		})
	}
}

func TestEveryResourceHasASavedState(t *testing.T) {
	t.Parallel()
	schemas, err := provider.Server("test")().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	testenv.Check(t, err)
	missing := maps.Clone(schemas.ResourceSchemas)
	for _, dir := range savedStates(t) {
		var state struct{ Resources []struct{ Type string } }
		testenv.Check(t, json.Unmarshal([]byte(savedState{t, dir}.read(stateFile)), &state))
		for _, resource := range state.Resources {
			delete(missing, resource.Type)
		}
	}
	expectSame(t, "resources without a saved state", nil, slices.Collect(maps.Keys(missing)))
}
