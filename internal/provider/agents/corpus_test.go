package agents_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/testenv"
)

// corpusEntry is what a real server did with one definition.
type corpusEntry struct {
	File        string   `json:"file"`
	Kind        string   `json:"kind"`
	Framework   string   `json:"framework"`
	Name        string   `json:"name"`
	Server      string   `json:"server"`
	DroppedKeys []string `json:"dropped_keys"`
	Workers     []string `json:"required_workers"`
}

var harmlessKey = regexp.MustCompile(`\.(retryCount|retryDelaySeconds|retryPolicy|stateful|workingDir)$`)

func (e corpusEntry) deploys() bool {
	return e.Server == "accepts" && !slices.ContainsFunc(e.DroppedKeys, func(key string) bool { return !harmlessKey.MatchString(key) })
}

// TestAccCorpus deploys other people's definitions, and never runs them: they name outside URLs.
// AGENTPLANE_CORPUS is a folder with index.json and agents/.
func TestAccCorpus(t *testing.T) {
	dir := os.Getenv("AGENTPLANE_CORPUS")
	if dir == "" {
		t.Skip("AGENTPLANE_CORPUS is not set")
	}
	f := newFixture(t, "")
	index, err := os.ReadFile(filepath.Join(dir, "index.json"))
	testenv.Check(t, err)
	var entries []corpusEntry
	testenv.Check(t, json.Unmarshal(index, &entries))

	refused := f.another("")
	var good, imports strings.Builder
	accepted := map[string]corpusEntry{}
	for i, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, "agents", entry.File))
		testenv.Check(t, err)
		label, prefix := fmt.Sprint("a", i), fmt.Sprintf("%s_%d_", f.name, i)
		framework := "null"
		if entry.Kind == "rawConfig" {
			framework = fmt.Sprintf("%q", entry.Framework)
		}
		block := fmt.Sprintf("resource \"agentplane_deployment_manifest\" %q {\n definition = file(%[1]q)\n framework = %s\n allow_server_expansion = true\n}\n", label, framework)
		if !entry.deploys() {
			refused.Write(label, string(text))
			refused.Config(block)
			refused.Run("plan").ExpectError("with agentplane_deployment_manifest." + label)
			continue
		}
		f.Write(label, renamed(t, string(text), entry.Name, prefix))
		good.WriteString(block)
		imports.WriteString(importBlock("agentplane_deployment_manifest."+label, prefix+entry.Name))
		accepted[label] = entry
	}

	f.expectNoWrites()

	f.Config(good.String())
	f.Apply()
	f.ExpectNoChanges()
	for _, r := range f.Resources() {
		workers := regexp.MustCompile(f.name+`_\d+_`).ReplaceAllString(fmt.Sprint(r.AttributeValues["required_workers"]), "")
		for _, worker := range accepted[r.Name].Workers {
			if !strings.Contains(workers, worker) {
				t.Errorf("%s: required_workers = %s, want %s in it", accepted[r.Name].File, workers, worker)
			}
		}
	}
	f.proxy.Forget()

	own := f.another(good.String() + imports.String())
	for label := range accepted {
		own.Write(label, f.Read(label))
	}
	own.adopt(len(accepted))

	generated := f.another(imports.String())
	generated.Must("plan", "-generate-config-out=generated.tf")
	generated.adopt(len(accepted))

	if !testenv.IsOpenTofu() {
		f.adoptByQuery("agentplane_deployment_manifest", len(accepted))
		f.adoptByQuery("agentplane_deployment", 1)
	}
	f.Destroy()
	if list := f.server.Must(t, "GET", "/agent/list", "").Body; strings.Contains(list, f.name) {
		t.Errorf("left on the server: %q", regexp.MustCompile(`"name":"`+f.name+`[^"]*`).FindAllString(list, -1))
	}
}

func (f fixture) adoptByQuery(resourceType string, atLeast int) {
	queried := f.another("")
	queried.Write("all.tfquery.hcl", f.named("list \""+resourceType+"\" \"all\" {\n provider = agentplane\n limit = 1000\n config { name_prefix = \"NAME\" }\n}"))
	queried.Must("query", "-generate-config-out=generated.tf")
	found := strings.Count(queried.Read("generated.tf"), "\nimport {")
	if f.t.Logf("%s holds %d agents", resourceType, found); found < atLeast {
		f.t.Errorf("%s lists %d agents, want at least %d", resourceType, found, atLeast)
	}
	queried.adopt(found)
}

// renamed prefixes the names that a definition deploys under, since they repeat across the corpus.
func renamed(t *testing.T, text, name, prefix string) string {
	root := parse(t, text)
	root.Walk(func(path document.Path, value *document.Value) {
		parent := path.KeyFromEnd(1)
		switch key := path.KeyFromEnd(0); {
		case key == "name" && (len(path) == 1 || parent == "agentConfig" || parent == "rawConfig"):
			value.Text = prefix + value.Text
		case key == "skillMd":
			value.Text = strings.Replace(value.Text, "name: ", "name: "+prefix, 1)
		}
	})
	if !strings.Contains(string(root.JSON()), prefix+name) {
		t.Fatalf("%s was not renamed", name)
	}
	return string(root.JSON())
}
