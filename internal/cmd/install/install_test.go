package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/tools"
)

// newProject returns a user's folder with one agent, which talks to the server through the returned proxy.
func newProject(t *testing.T) (*testenv.Workspace, *testenv.Proxy) {
	t.Helper()
	workspace := testenv.NewBareWorkspace(t)
	proxy := testenv.NewProxy(t, testenv.SharedConductor(t).URL)
	workspace.Config(testenv.RequiredProviders + testenv.ProviderBlock(proxy.URL) + fmt.Sprintf(`
		resource "agentplane_deployment" "test" {
		  name  = %q
		  model = "openai/gpt-4o"
		}`, testenv.Name("installed")))
	return workspace, proxy
}

// expectVersion checks which build of the provider last called the server.
func expectVersion(t *testing.T, proxy *testenv.Proxy, version string) {
	t.Helper()
	requests := proxy.Requests("*")
	if got := requests[len(requests)-1].Header.Get("User-Agent"); !strings.HasPrefix(got, "terraform-provider-agentplane/"+version+" ") {
		t.Errorf("the User-Agent is %q, want version %s", got, version)
	}
}

// makeInstall runs make install for a user with that home folder, and returns the newest version there.
func makeInstall(t *testing.T, home string, env ...string) string {
	t.Helper()
	// Go finds its caches and settings through HOME, so name them before moving it.
	for _, name := range []string{"GOCACHE", "GOPATH", "GOENV"} {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		testenv.Check(t, err)
		env = append(env, name+"="+strings.TrimSpace(string(value)))
	}
	cmd := exec.CommandContext(t.Context(), "make", "install")
	cmd.Dir, cmd.Env = testenv.RepoPath(t), slices.Concat(os.Environ(), env, []string{"HOME=" + home})
	testenv.Check(t, tools.Run(cmd))
	return newestVersion(t, filepath.Join(home, ".terraform.d", "plugins"))
}

// editedSource returns a setting under which go builds as if main.go had changed.
func editedSource(t *testing.T) string {
	t.Helper()
	original, dir := testenv.RepoPath(t, "main.go"), t.TempDir()
	source, err := os.ReadFile(original)
	testenv.Check(t, err)
	edited, overlay := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	testenv.Check(t, os.WriteFile(edited, append(source, "\n// An edit.\n"...), 0o600))
	testenv.Check(t, os.WriteFile(overlay, []byte(testenv.JSON(t, map[string]map[string]string{"Replace": {original: edited}})), 0o600))
	return "GOFLAGS=-overlay=" + overlay
}

func TestAccInstallingAgainKeepsLockFilesWorking(t *testing.T) {
	t.Parallel()
	workspace, proxy := newProject(t)
	home := t.TempDir()
	workspace.Setenv("HOME", home)

	first := makeInstall(t, home)
	workspace.Must("init")
	workspace.Apply()
	expectVersion(t, proxy, first)

	if again := makeInstall(t, home); again != first {
		t.Errorf("unchanged source went from version %s to %s", first, again)
	}
	second := makeInstall(t, home, editedSource(t))
	if second == first {
		t.Fatalf("changed source kept version %s", first)
	}
	workspace.Must("init", "-lockfile=readonly")
	workspace.ExpectNoChanges()
	expectVersion(t, proxy, first)

	workspace.Must("init", "-upgrade")
	workspace.Destroy()
	expectVersion(t, proxy, second)
}

// TestAccArchiveInAMirror uses an archive laid out as .goreleaser.yml does it.
func TestAccArchiveInAMirror(t *testing.T) {
	t.Parallel()
	workspace, proxy := newProject(t)
	const name = "terraform-provider-agentplane"
	binary, err := os.ReadFile(testenv.MirroredBinary(testenv.ProviderMirror(t), testenv.ProviderVersion))
	testenv.Check(t, err)

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	header := &zip.FileHeader{Name: name + "_v" + testenv.ProviderVersion}
	header.SetMode(0o755)
	entry, err := archive.CreateHeader(header)
	testenv.Check(t, err)
	_, err = entry.Write(binary)
	testenv.Check(t, errors.Join(err, archive.Close()))
	workspace.Write(fmt.Sprintf("mirror/%s/%s_%s_%s_%s.zip", testenv.ProviderAddress, name, testenv.ProviderVersion, runtime.GOOS, runtime.GOARCH), packed.String())

	workspace.UseMirror(filepath.Join(workspace.Dir, "mirror"))
	workspace.Must("init")
	workspace.Apply().ExpectOutput("1 added")
	workspace.Destroy()
	expectVersion(t, proxy, testenv.ProviderVersion)
}
