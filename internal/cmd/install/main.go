// Command install builds the provider into the folder that Terraform and OpenTofu both search by default.
//
// A lock file pins a version's checksum, and init rejects another binary under that version even with -upgrade.
// So a changed build gets a new version and the earlier ones stay. That version cannot be a pre-release such as
// 0.1.0-dev, because init never chooses one by itself.
package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/testenv"
)

// series is completed by the time of the build, which sorts as a number and as text.
const series = "0.1."

const instructions = `%s %s in %s

Name it in your configuration and run terraform init or tofu init:

%s
A folder that is already initialised keeps its version until you run init -upgrade.
If your CLI configuration has a provider_installation block, add the folder above to it as a filesystem_mirror.
`

func main() {
	testenv.Main(func(t testenv.T) {
		home, err := os.UserHomeDir()
		testenv.Check(t, err)
		plugins := filepath.Join(home, ".terraform.d", "plugins")

		outcome, version := "Already installed:", newestVersion(t, plugins)
		if version == "" || !isCurrent(t, plugins, version) {
			outcome, version = "Installed", series+time.Now().UTC().Format("20060102150405")
			testenv.Check(t, testenv.BuildProvider(t.Context(), plugins, version))
		}
		fmt.Printf(instructions, outcome, version, plugins, testenv.RequiredProviders)
	})
}

func newestVersion(t testenv.T, plugins string) string {
	installed, err := fs.Glob(os.DirFS(plugins), testenv.MirroredBinary(".", series+"*"))
	testenv.Check(t, err)
	if len(installed) == 0 {
		return ""
	}
	return filepath.Base(filepath.Dir(filepath.Dir(slices.Max(installed))))
}

// isCurrent reports whether today's source gives the binary that is installed under a version.
func isCurrent(t testenv.T, plugins, version string) bool {
	scratch := t.TempDir()
	testenv.Check(t, testenv.BuildProvider(t.Context(), scratch, version))
	built, err := os.ReadFile(testenv.MirroredBinary(scratch, version))
	testenv.Check(t, err)
	installed, err := os.ReadFile(testenv.MirroredBinary(plugins, version))
	testenv.Check(t, err)
	return bytes.Equal(built, installed)
}
