package agents_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/testenv"
)

const richManifests = `
variable "typed" { type = list(string) }
variable "manifests" { type = list(string) }
resource "agentplane_deployment_manifest" "rich" {
  for_each   = toset(var.manifests)
  definition = replace(file("rich.yaml"), upper("name"), each.key)
}`

// TestAccEveryLeafDrifts gives each leaf of the rich agent a copy of its own, in one format or the other,
// and changes it, removes it or adds a sibling on the server.
func TestAccEveryLeafDrifts(t *testing.T) {
	f := newFixture(t, testdata(t, "rich.tf")+richManifests)
	f.Write("rich.yaml", testdata(t, "rich.yaml"))
	var leaves []document.Path
	parse(t, testdata(t, "rich.yaml")).Walk(func(path document.Path, value *document.Value) {
		if value.Text != "" {
			leaves = append(leaves, slices.Clone(path))
		}
	})
	random := rand.New(rand.NewPCG(7, 7))
	copies, leafOf := map[string][]string{}, map[string]document.Path{}
	for i, leaf := range leaves {
		format, name := []string{"typed", "manifests"}[random.IntN(2)], fmt.Sprint(f.name, "_", i)
		copies[format], leafOf[name] = append(copies[format], name), leaf
	}
	f.Write("terraform.tfvars.json", testenv.JSON(t, copies))
	f.Apply()

	// Each repair is compared with the first deploy of the file, so both formats must mean the same.
	reference := copies["manifests"][0]
	want := f.deployedFingerprint(reference, reference)
	for i, leaf := range leaves {
		f.mutate(fmt.Sprint(f.name, "_", i), leaf, random)
	}
	for _, change := range f.Plan().ResourceChanges {
		if !change.Change.Actions.Update() {
			t.Errorf("%s: an edit at %s plans %v", change.Type, leafOf[fmt.Sprint(change.Index)], change.Change.Actions)
		}
	}
	f.Must("apply", "tfplan")
	f.ExpectNoChanges()
	for name, leaf := range leafOf {
		if f.deployedFingerprint(name, reference) != want {
			t.Errorf("the edit at %s was not repaired: %s", leaf, f.definition(name))
		}
	}
	f.Destroy()
}

// deployedFingerprint is that of the server's agent, had it another name.
func (f fixture) deployedFingerprint(name, as string) string {
	definition, err := agent.Parse(strings.ReplaceAll(f.definition(name), name, as), "")
	testenv.Check(f.t, err)
	return definition.Fingerprint()
}

func (f fixture) mutate(name string, leaf document.Path, random *rand.Rand) {
	workflow := parse(f.t, f.server.Must(f.t, http.MethodGet, "/agent/definitions/"+name, "").Body)
	config := workflow.Get("metadata", "agentDef")
	parent, value, last := config.At(leaf[:len(leaf)-1]), config.At(leaf), leaf[len(leaf)-1]
	edit := random.IntN(4)
	switch {
	case edit == 0 && last.IsIndex:
		parent.Items = slices.Delete(parent.Items, last.Index, last.Index+1)
	case edit == 0:
		*parent = *parent.Without(last.Key)
	case edit == 1 && last.IsIndex:
		parent.Items = append(parent.Items, document.NewString("added"))
	case edit == 1:
		parent.Set("added", document.NewString("added"))
	case value.Is(document.Bool):
		value.Text = strconv.FormatBool(!value.IsTrue())
	default:
		value.Text += "1"
	}
	// A deploy is how an SDK would do it. It would drop an unknown key, and a new name is another agent.
	if edit > 1 && last.Key != "name" && f.server.Do(f.t, http.MethodPost, "/agent/deploy", `{"agentConfig":`+string(config.JSON())+"}").Status == http.StatusOK {
		return
	}
	f.server.Must(f.t, http.MethodPut, "/metadata/workflow", "["+string(workflow.JSON())+"]")
}

func TestAccThePlanPointsAtTheLine(t *testing.T) {
	var prompt strings.Builder
	for line := 1; line <= 200; line++ {
		fmt.Fprintf(&prompt, "Rule %d.\n", line)
	}
	write := func(f fixture, prompt string) {
		f.Write("prompt.md", prompt)
		f.Write("b.yaml", f.named("name: NAME_b\nmodel: o/m\ninstructions: |\n  ")+strings.ReplaceAll(strings.TrimSpace(prompt), "\n", "\n  ")+"\n")
	}
	f := newFixture(t, typed("a", "NAME_a", `instructions = file("prompt.md")`)+
		`resource "agentplane_deployment_manifest" "b" { definition = file("b.yaml") }`)
	write(f, prompt.String())
	f.Apply()

	write(f, strings.Replace(prompt.String(), "Rule 117.", "Ours.", 1))
	if diff := cmp.Diff([]string{"- Rule 117.", "+ Ours.", "-   Rule 117.", "+   Ours."}, changedLines(f.ExpectChanges())); diff != "" {
		t.Errorf("edited in the file: %s", diff)
	}
	write(f, prompt.String())
	f.redeploy("NAME_a", "Rule 117.", "Theirs.")
	f.redeploy("NAME_b", "Rule 117.", "Theirs.")
	want := []string{"- Theirs.", "+ Rule 117.", `- "instructions, line 117: the server has 'Theirs.' instead of 'Rule 117.'",`}
	for range 2 {
		if diff := cmp.Diff(want, changedLines(f.ExpectChanges())); diff != "" {
			t.Errorf("edited on the server: %s", diff)
		}
		f.Apply("-refresh-only")
	}

	// An edit that is undone on the server, or taken into the configuration, leaves nothing to do.
	f.redeploy("NAME_b", "Theirs.", "Rule 117.")
	f.Write("prompt.md", strings.Replace(prompt.String(), "Rule 117.", "Theirs.", 1))
	f.ExpectNoChanges()
}

func TestAccAHidingVersionIsNamedAndRemoved(t *testing.T) {
	f := newFixture(t, typed("a", "NAME", `instructions = "Ours."`))
	f.Apply()
	stored := f.server.Must(t, http.MethodGet, "/agent/definitions/"+f.name, "").Body
	f.server.Must(t, http.MethodPost, "/metadata/workflow", strings.NewReplacer(`"version":1`, `"version":2`, "Ours.", "Theirs.").Replace(stored))
	f.ExpectChanges().ExpectOutput("apply will delete version 2", `"Theirs." -> "Ours."`)
	f.Apply()
	f.ExpectNoChanges()
	f.expectDefinition("NAME", "Ours.")
}
