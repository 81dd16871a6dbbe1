package testenv

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Workspace is a root module in a temporary folder, in which real Terraform or OpenTofu runs the built provider.
// Commands inherit nothing from the environment but PATH and TMPDIR, and can install providers only from our mirror.
type Workspace struct {
	// Dir is the root module's folder.
	Dir string

	t   T
	cli string
	env []string
}

// NewWorkspace returns an initialised workspace whose main.tf holds config.
func NewWorkspace(t T, config string) *Workspace {
	t.Helper()
	w := NewBareWorkspace(t)
	w.UseMirror(ProviderMirror(t))
	// An override file works whether or not the configuration has required_providers of its own.
	w.Write("provider_override.tf", RequiredProviders)
	w.Must("init")
	w.Config(config)
	return w
}

// NewBareWorkspace returns an empty folder, with an empty home folder, that knows nothing of the provider.
func NewBareWorkspace(t T) *Workspace {
	t.Helper()
	return &Workspace{t: t, cli: CLI(t), Dir: t.TempDir(), env: []string{
		"PATH=" + os.Getenv("PATH"),
		"TMPDIR=" + os.TempDir(),
		"HOME=" + t.TempDir(),
		"CHECKPOINT_DISABLE=1",
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
		"TF_CLI_ARGS=-no-color",
	}}
}

// UseMirror makes filesystem mirrors the only source of providers.
func (w *Workspace) UseMirror(dirs ...string) {
	w.t.Helper()
	var mirrors strings.Builder
	for _, dir := range dirs {
		fmt.Fprintf(&mirrors, "  filesystem_mirror {\n    path = %q\n  }\n", dir)
	}
	file := filepath.Join(w.t.TempDir(), "cli.tfrc")
	Check(w.t, os.WriteFile(file, []byte("provider_installation {\n"+mirrors.String()+"}\n"), 0o600))
	w.Setenv("TF_CLI_CONFIG_FILE", file)
}

// Setenv sets an environment variable for later commands.
func (w *Workspace) Setenv(name, value string) {
	w.env = append(w.env, name+"="+value)
}

// Config replaces main.tf.
func (w *Workspace) Config(config string) {
	w.t.Helper()
	w.Write("main.tf", config)
}

// Write creates or replaces a file, and any folders above it.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, name)
	Check(w.t, os.MkdirAll(filepath.Dir(path), 0o750))
	Check(w.t, os.WriteFile(path, []byte(content), 0o600))
}

// Read returns a file's content, such as that of terraform.tfstate.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	Check(w.t, err)
	return string(content)
}

// Remove deletes a file.
func (w *Workspace) Remove(name string) {
	w.t.Helper()
	Check(w.t, os.Remove(filepath.Join(w.Dir, name)))
}

// CopyExample copies a folder under examples/ into the workspace, without what running it by hand has left there.
func (w *Workspace) CopyExample(name string) {
	w.t.Helper()
	example := os.DirFS(RepoPath(w.t, "examples", name))
	Check(w.t, fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(path, ".terraform") || strings.Contains(path, ".tfstate") {
			return err
		}
		content, err := fs.ReadFile(example, path)
		w.Write(path, string(content))
		return err
	}))
}

// Apply runs an apply that has to succeed.
func (w *Workspace) Apply(args ...string) Result {
	w.t.Helper()
	return w.Must(append([]string{"apply", "-auto-approve"}, args...)...)
}

// Destroy runs a destroy that has to succeed.
func (w *Workspace) Destroy() Result {
	w.t.Helper()
	return w.Must("destroy", "-auto-approve")
}

// ExpectNoChanges runs a plan that has to be empty.
func (w *Workspace) ExpectNoChanges() Result {
	w.t.Helper()
	return w.Must("plan", "-detailed-exitcode")
}

// ExpectChanges runs a plan that has to succeed and hold changes.
func (w *Workspace) ExpectChanges() Result {
	w.t.Helper()
	return w.Run("plan", "-detailed-exitcode").ExpectExit(2)
}

// Plan runs a plan that has to succeed, saves it as tfplan, and returns its JSON form.
func (w *Workspace) Plan(args ...string) *tfjson.Plan {
	w.t.Helper()
	w.Must(append([]string{"plan", "-out=tfplan"}, args...)...)
	var plan tfjson.Plan
	w.decode(&plan, "show", "-json", "tfplan")
	return &plan
}

// Resources returns the root module's resources in state, by address.
func (w *Workspace) Resources() map[string]*tfjson.StateResource {
	w.t.Helper()
	var state tfjson.State
	w.decode(&state, "show", "-json")
	resources := map[string]*tfjson.StateResource{}
	if state.Values != nil {
		for _, resource := range state.Values.RootModule.Resources {
			resources[resource.Address] = resource
		}
	}
	return resources
}

// Output returns an output that is a string, a number or a bool, as text.
func (w *Workspace) Output(name string) string {
	w.t.Helper()
	return w.Must("output", "-raw", name).Stdout
}

// OutputJSON decodes an output into the value that into points to.
func (w *Workspace) OutputJSON(name string, into any) {
	w.t.Helper()
	w.decode(into, "output", "-json", name)
}

func (w *Workspace) decode(into any, args ...string) {
	w.t.Helper()
	Check(w.t, json.Unmarshal([]byte(w.Must(args...).Stdout), into))
}
