// Command docs generates docs/ with tfplugindocs and validates it against the Terraform Registry's rules.
package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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
			if dir := testenv.RepoPath(t, source); exists(dir) {
				testenv.Check(t, exec.CommandContext(t.Context(), "cp", "-R", dir, scratch).Run())
			}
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writeSchema exports the provider's schema, so that tfplugindocs needs no Terraform of its own.
func writeSchema(t testenv.T) string {
	if testenv.IsOpenTofu() {
		t.Fatalf("OpenTofu does not export actions or list resources: unset %s.", testenv.CLIVariable)
	}
	workspace := testenv.NewWorkspace(t, "")
	schema := workspace.Must("providers", "schema", "-json").Stdout
	workspace.Write("schema.json", strings.Replace(schema, testenv.ProviderAddress, "agentplane", 1))
	return filepath.Join(workspace.Dir, "schema.json")
}
