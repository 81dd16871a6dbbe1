package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"terraform-provider-agentplane/internal/testenv/tools"
)

// ProviderAddress is the provider's source address.
const ProviderAddress = "terraform.local/local/agentplane"

// ProviderVersion is the version that the provider has in a [Workspace].
const ProviderVersion = "0.0.1"

// RequiredProviders is the block that a child module needs. A [Workspace] adds it to the root module by itself.
const RequiredProviders = `terraform {
  required_providers {
    agentplane = {
      source = "` + ProviderAddress + `"
    }
  }
}
`

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the repository with go env: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
})

// RepoPath returns the absolute form of a path that is relative to the repository's root.
func RepoPath(t T, path ...string) string {
	t.Helper()
	root, err := moduleRoot()
	Check(t, err)
	return filepath.Join(root, filepath.Join(path...))
}

// MirroredBinary returns where a version of the provider belongs in a filesystem mirror.
func MirroredBinary(mirror, version string) string {
	return filepath.Join(mirror, ProviderAddress, version, runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-agentplane")
}

// BuildProvider builds the provider into a filesystem mirror. The same source and version give the same bytes,
// and a binary that is up to date is left alone.
func BuildProvider(ctx context.Context, mirror, version string) error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false",
		"-ldflags", "-s -w -X main.version="+version, "-o", MirroredBinary(mirror, version), ".")
	build.Dir = root
	return tools.Run(build)
}

var providerMirror = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	ctx, mirror := context.Background(), filepath.Join(root, "bin", "mirror")
	return mirror, tools.WithLock(ctx, mirror+".lock", func() error { return BuildProvider(ctx, mirror, ProviderVersion) })
})

// ProviderMirror builds the provider and returns a filesystem mirror that holds it.
func ProviderMirror(t T) string {
	t.Helper()
	SkipIfShort(t)
	mirror, err := providerMirror()
	Check(t, err)
	return mirror
}
