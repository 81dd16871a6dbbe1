// Command tool runs one of the project's tools, installing it first if need be.
//
//	go run ./internal/cmd/tool golangci-lint run
package main

import (
	"context"
	"log"
	"os"
	"slices"
	"syscall"

	"terraform-provider-agentplane/internal/testenv/tools"
)

func main() {
	log.SetFlags(0)
	known := []tools.Tool{tools.Terraform, tools.OpenTofu, tools.Chidori, tools.GolangciLint, tools.Actionlint, tools.GoReleaser}
	i := slices.IndexFunc(known, func(tool tools.Tool) bool { return len(os.Args) > 1 && tool.Name == os.Args[1] })
	if i < 0 {
		log.Fatal("usage: tool terraform|tofu|chidori|golangci-lint|actionlint|goreleaser [argument...]")
	}
	path, err := known[i].Path(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	// Terraform would otherwise go online to look for a newer release.
	log.Fatal(syscall.Exec(path, os.Args[1:], append(os.Environ(), "CHECKPOINT_DISABLE=1")))
}
