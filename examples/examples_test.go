package examples_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

// pageExample says, for each kind of type in the provider's schema, where tfplugindocs looks for its example.
var pageExample = map[string]struct{ folder, file string }{
	"provider":              {"provider", "provider*.tf"},
	"resource_schemas":      {"resources", "resource*.tf"},
	"data_source_schemas":   {"data-sources", "data-source*.tf"},
	"action_schemas":        {"actions", "action*.tf"},
	"functions":             {"functions", "function*.tf"},
	"list_resource_schemas": {"list-resources", "list-resource*.tfquery.hcl"},
}

// terraformOnly matches what OpenTofu lacks: actions, queries and import by identity.
var terraformOnly = regexp.MustCompile(`(?m)^\s*(action "|list "|identity\s*=)`)

func TestAccEveryTypeHasAnExample(t *testing.T) {
	t.Parallel()
	var exported struct {
		Schemas map[string]map[string]map[string]json.RawMessage `json:"provider_schemas"`
	}
	schema := testenv.NewWorkspace(t, "").Must("providers", "schema", "-json").Stdout
	testenv.Check(t, json.Unmarshal([]byte(schema), &exported))
	if len(exported.Schemas[testenv.ProviderAddress]["resource_schemas"]) == 0 {
		t.Fatalf("the schema lists no resources: %s", schema)
	}

	for kind, example := range pageExample {
		names := slices.Collect(maps.Keys(exported.Schemas[testenv.ProviderAddress][kind]))
		if kind == "provider" {
			names = []string{""}
		}
		for _, name := range names {
			if pattern := path.Join(example.folder, name, example.file); len(glob(t, pattern)) == 0 {
				t.Errorf("examples/%s is missing", pattern)
			}
		}
	}
}

func TestAccExamplesAreFormatted(t *testing.T) {
	t.Parallel()
	testenv.NewBareWorkspace(t).Must("fmt", "-check", "-diff", "-recursive", testenv.RepoPath(t, "examples"))
}

func TestAccExamplesAreValid(t *testing.T) {
	t.Parallel()
	for _, dir := range modules(t) {
		// These files show different ways to do one thing, so they cannot be loaded together.
		alternatives := glob(t, path.Join(dir, "import-by-*.tf"))
		if dir == "provider" {
			alternatives = glob(t, "provider/provider*.tf")
		}
		if len(alternatives) == 0 {
			t.Run(dir, func(t *testing.T) { validate(t, dir, nil) })
		}
		for i, file := range alternatives {
			t.Run(file, func(t *testing.T) { validate(t, dir, slices.Delete(slices.Clone(alternatives), i, i+1)) })
		}
	}
}

func validate(t *testing.T, dir string, without []string) {
	t.Parallel()
	queries := glob(t, path.Join(dir, "*.tfquery.hcl"))
	for _, file := range append(glob(t, path.Join(dir, "*.tf")), queries...) {
		config, err := os.ReadFile(file)
		testenv.Check(t, err)
		if feature := terraformOnly.Find(config); feature != nil && !slices.Contains(without, file) {
			testenv.TerraformOnly(t, strings.Trim(string(feature), " \n\"="))
		}
	}

	workspace := testenv.NewBareWorkspace(t)
	workspace.UseMirror(testenv.ProviderMirror(t))
	// An example may refer to modules and files beside it.
	workspace.CopyExample(".")
	for _, file := range without {
		workspace.Remove(file)
	}
	// The example on a reference page leaves out required_providers. A complete set-up must have its own.
	for _, example := range pageExample {
		if folder, _, _ := strings.Cut(dir, "/"); folder == example.folder {
			workspace.Write(path.Join(dir, "provider_override.tf"), testenv.RequiredProviders)
		}
	}

	workspace.Must("-chdir="+dir, "init", "-backend=false")
	command := []string{"-chdir=" + dir, "validate"}
	if len(queries) > 0 {
		command = append(command, "-query")
	}
	workspace.Must(command...).ExpectNoOutput("Warning:")
}

// modules returns the folders that hold Terraform files.
func modules(t *testing.T) []string {
	t.Helper()
	dirs := map[string]bool{}
	testenv.Check(t, filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".terraform" {
			return fs.SkipDir
		}
		if strings.HasSuffix(file, ".tf") || strings.HasSuffix(file, ".tfquery.hcl") {
			dirs[path.Dir(file)] = true
		}
		return err
	}))
	return slices.Sorted(maps.Keys(dirs))
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	testenv.Check(t, err)
	return files
}
