// Command docs generates docs/ with tfplugindocs and validates it against the Terraform Registry's rules.
package main

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/tools"
)

func main() {
	check := flag.Bool("check", false, "change nothing, and fail if docs/ is out of date")
	flag.Parse()

	testenv.Main(func(t testenv.T) {
		// tfplugindocs overwrites only the pages that it knows, so generating in an empty folder also drops stale ones.
		scratch := t.TempDir()
		for _, source := range []string{"examples", "templates"} {
			testenv.Check(t, exec.CommandContext(t.Context(), "cp", "-R", testenv.RepoPath(t, source), scratch).Run())
		}
		schema := writeSchema(t)
		for _, step := range []string{"generate", "validate"} {
			cmd := exec.CommandContext(t.Context(), "go", "tool", "tfplugindocs", step,
				"--provider-dir", scratch, "--provider-name", "agentplane", "--providers-schema", schema)
			cmd.Dir = testenv.RepoPath(t, "tools")
			testenv.Check(t, tools.Run(cmd))
		}

		docs, generated := testenv.RepoPath(t, "docs"), filepath.Join(scratch, "docs")
		if !*check {
			testenv.Check(t, os.RemoveAll(docs))
			testenv.Check(t, os.CopyFS(docs, os.DirFS(generated)))
		} else if diff, err := exec.CommandContext(t.Context(), "diff", "-ru", docs, generated).CombinedOutput(); err != nil {
			t.Fatalf("%s\ndocs/ is out of date: run make docs.", diff)
		}
	})
}

// writeSchema exports the provider's schema, so that tfplugindocs needs no Terraform of its own.
func writeSchema(t testenv.T) string {
	if testenv.IsOpenTofu() {
		t.Fatalf("OpenTofu does not export actions or list resources: unset %s.", testenv.CLIVariable)
	}
	workspace := testenv.NewWorkspace(t, "")
	var exported tfjson.ProviderSchemas
	testenv.Check(t, json.Unmarshal([]byte(workspace.Must("providers", "schema", "-json").Stdout), &exported))
	schema := exported.Schemas[testenv.ProviderAddress]
	dropRepeats(schema.ResourceSchemas["agentplane_deployment"].Block)
	exported.Schemas = map[string]*tfjson.ProviderSchema{"agentplane": schema}
	workspace.Write("schema.json", testenv.JSON(t, exported))
	return filepath.Join(workspace.Dir, "schema.json")
}
