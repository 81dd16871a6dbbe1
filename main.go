// Command terraform-provider-agentplane serves the provider to Terraform and OpenTofu.
package main

import (
	"flag"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-agentplane/internal/provider"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run on its own, for a debugger to attach to")
	flag.Parse()

	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	} else {
		// A CI runner may signal the whole process group. Terraform then stops us itself, after we have cancelled runs and reported writes.
		signal.Ignore(syscall.SIGTERM)
	}
	if err := silenceUnwantedLogs(); err != nil {
		log.Fatal(err)
	}
	if err := tf6server.Serve(provider.Address, provider.Server(version), options...); err != nil {
		log.Fatal(err)
	}
}

// silenceUnwantedLogs turns off the trace logs that Terraform would parse and discard, at the cost of
// over a third of a plan's CPU time.
func silenceUnwantedLogs() error {
	wanted := slices.ContainsFunc(os.Environ(), func(setting string) bool {
		name, value, _ := strings.Cut(setting, "=")
		return strings.HasPrefix(name, "TF_LOG") && value != ""
	})
	if wanted {
		return nil
	}
	if err := os.Setenv("TF_LOG_SDK", "off"); err != nil {
		return err
	}
	return os.Setenv("TF_LOG_PROVIDER_AGENTPLANE", "off")
}
