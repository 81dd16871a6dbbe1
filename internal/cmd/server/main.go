// Command server starts a real Conductor server with a scripted model.
//
// Given a command, it runs that with the two URLs in its environment and stops the server afterwards, which is how
// all test packages share one server. Otherwise it serves until Ctrl-C.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/tools"
)

func main() {
	port := flag.Int("port", 0, "loopback port of a single node (default: a free one)")
	postgres := flag.Bool("postgres", false, "run two nodes on PostgreSQL, behind a proxy that alternates between them")
	flag.Parse()

	testenv.Main(func(t testenv.T) {
		testenv.UseOwnModel(t)
		fmt.Printf("Starting Conductor %s...\n", tools.ConductorVersion)
		var conductor testenv.Conductor
		if *postgres {
			conductor = testenv.StartCluster(t)
			testenv.Check(t, os.Setenv(testenv.ClusterVariable, "1"))
		} else {
			conductor = testenv.StartConductor(t, testenv.ConductorOptions{Port: *port, OneConnection: flag.NArg() > 0})
		}
		shared := []string{
			testenv.ConductorVariable + "=" + conductor.URL,
			testenv.ModelVariable + "=" + testenv.SharedModel().URL,
		}

		if flag.NArg() == 0 {
			fmt.Printf(instructions, conductor.URL, shared[0], shared[1])
			<-t.Context().Done()
			return
		}
		cmd := exec.CommandContext(t.Context(), flag.Arg(0), flag.Args()[1:]...)
		cmd.Env = append(os.Environ(), shared...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		testenv.Check(t, cmd.Run())
	})
}

const instructions = `
Conductor is ready. Every openai/* model is a scripted stand-in, so runs cost nothing.

To use it from Terraform:
  export CONDUCTOR_SERVER_URL=%s

To use it from go test:
  export %s
  export %s

Ctrl-C stops it and discards its data.
`
