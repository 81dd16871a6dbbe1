package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// Chidori has had strict replay since 3.8.1. Building it takes about five minutes on two cores.
var Chidori = Tool{
	Name: "chidori", VersionArg: "--version", Minimum: "3.8.1",
	Pinned: "3.8.1", Install: buildChidori,
	Homepage: "https://github.com/ThousandBirdsInc/chidori",
}

func buildChidori(ctx context.Context, pinned, dir string) error {
	cargo, err := exec.LookPath("cargo")
	if err != nil {
		return errors.New("that takes cargo with Rust 1.95 or newer (https://rustup.rs), which is not on PATH")
	}
	// An unoptimised build without debug information is the quickest, and fast enough for tests.
	cmd := exec.CommandContext(ctx, cargo, "install", "chidori", "--version", pinned, "--locked", "--debug", "--no-default-features", "--root", dir)
	cmd.Env = append(os.Environ(), "CARGO_PROFILE_DEV_DEBUG=0")
	return Run(cmd)
}
