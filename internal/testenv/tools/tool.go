// Package tools finds or installs the programs that the tests, the demo and the documentation need.
// It uses an installed program when that is new enough, and otherwise puts a pinned version into a cache folder.
package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/hashicorp/go-version"
)

// Tool describes a program and how to get it.
type Tool struct {
	// Name is the executable's name.
	Name string
	// VersionArg makes the program print its version.
	VersionArg string
	// Minimum is the oldest installed version that will do.
	Minimum string
	// Elsewhere lists glob patterns of folders to search after PATH. They may name environment variables.
	Elsewhere []string
	// Pinned is the version to install when none is found.
	Pinned string
	// Install puts the pinned version at dir/bin/<Name>.
	Install func(ctx context.Context, pinned, dir string) error
	// Homepage tells people where to get the program themselves.
	Homepage string
}

// Path returns the program's location, installing it first if need be.
func (t Tool) Path(ctx context.Context) (string, error) {
	if path, ok := t.installed(ctx); ok {
		return path, nil
	}
	dir, err := cached(ctx, t.Name+"-"+t.Pinned, func(ctx context.Context, dir string) error {
		return t.Install(ctx, t.Pinned, dir)
	})
	if err != nil {
		return "", fmt.Errorf("%s %s or newer is needed: put it on PATH (%s). It could not be installed for you: %w",
			t.Name, t.Minimum, t.Homepage, err)
	}
	return filepath.Join(dir, "bin", t.Name), nil
}

func (t Tool) installed(ctx context.Context) (string, bool) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range t.Elsewhere {
		matches, _ := filepath.Glob(os.ExpandEnv(pattern))
		dirs = append(dirs, matches...)
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, t.Name); filepath.IsAbs(path) && t.newEnough(ctx, path) {
			return path, true
		}
	}
	return "", false
}

// versionNumber matches "v1.15.5", "version 2.12.2" and Java's `version "25"`, but not the "go1.26.2" or the date of
// a build that has no version.
var versionNumber = regexp.MustCompile(`(?m)(?:^|[ "])v?(\d+(?:\.\d+)+|\d+\b")`)

func (t Tool) newEnough(ctx context.Context, path string) bool {
	cmd := exec.CommandContext(ctx, path, t.VersionArg)
	cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	output, err := cmd.CombinedOutput()
	match := versionNumber.FindSubmatch(output)
	if err != nil || match == nil {
		return false
	}
	found, err := version.NewVersion(string(bytes.TrimSuffix(match[1], []byte(`"`))))
	return err == nil && found.GreaterThanOrEqual(version.Must(version.NewVersion(t.Minimum)))
}

// condaForge installs a package with micromamba.
func condaForge(name string) func(ctx context.Context, pinned, dir string) error {
	return func(ctx context.Context, pinned, dir string) error {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return errors.New("that takes micromamba (https://mamba.readthedocs.io), which is not on PATH")
		}
		return Run(exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", name+"="+pinned))
	}
}
