package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// program writes a script named tool that prints a version text, and returns its folder.
func program(t *testing.T, output string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tool"), []byte("#!/bin/sh\necho '"+output+"'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestVersionsAreReadAsProgramsPrintThem(t *testing.T) {
	for _, c := range []struct {
		output, minimum string
		want            bool
	}{
		{"Terraform v1.15.5\non linux_amd64", "1.14", true},
		{"Terraform v1.9.8\n\nYour version of Terraform is out of date! The latest version is 1.15.5.", "1.14", false},
		{"Warning: the file at \"/home/a/.terraformrc\" does not exist.\n\nOpenTofu v1.11.0", "1.11", true},
		{`openjdk version "17.0.15" 2025-04-15`, "21", false},
		{`openjdk version "25" 2025-09-16 LTS`, "21", true},
		{`java version "1.8.0_402"`, "21", false},
		{"Apache Maven 3.8.7\nJava version: 17.0.15", "3.6.3", true},
		{"1.7.12\nbuilt with go1.26.1", "1.7", true},
		{"golangci-lint has version 2.12.2 built with go1.26.2", "2.12", true},
		{"golangci-lint has version (devel) built with go1.26.2 on 2026-05-06T13:17:41Z", "1.0", false},
	} {
		path := filepath.Join(program(t, c.output), "tool")
		if got := (Tool{Minimum: c.minimum}).newEnough(t.Context(), path); got != c.want {
			t.Errorf("%q is at least %s: got %t", c.output, c.minimum, got)
		}
	}
}

func TestANewerProgramBesideAnOldOneIsUsed(t *testing.T) {
	newer := program(t, "v2.0")
	t.Setenv("PATH", program(t, "v1.0"))
	t.Setenv("NEWER", newer)

	got, err := Tool{Name: "tool", Minimum: "2", Elsewhere: []string{"$NEWER"}}.Path(t.Context())
	if err != nil || got != filepath.Join(newer, "tool") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMissingProgramIsNamedWithWhereToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(CacheVariable, t.TempDir())

	_, err := OpenTofu.Path(t.Context())
	for _, want := range []string{"tofu 1.11 or newer", OpenTofu.Homepage, "micromamba"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in the error: %v", want, err)
		}
	}
}

func TestTheCacheIsFilledOnceAndNeverHalf(t *testing.T) {
	t.Setenv(CacheVariable, t.TempDir())
	_, err := cached(t.Context(), "thing", func(_ context.Context, dir string) error {
		return errors.Join(os.Mkdir(dir, 0o700), errors.New("interrupted"))
	})
	if err == nil {
		t.Fatal("a failed installation was accepted")
	}

	var fills atomic.Int64
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := cached(t.Context(), "thing", func(_ context.Context, dir string) error {
				fills.Add(1)
				return os.Mkdir(dir, 0o700)
			}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestADownloadIsCheckedAgainstItsHash(t *testing.T) {
	file := filepath.Join(t.TempDir(), "empty.jar")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := verify(file, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"); err != nil {
		t.Error(err)
	}
	if verify(file, conductorSHA256) == nil {
		t.Error("a wrong file was accepted")
	}
}
