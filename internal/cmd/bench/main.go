// Command bench times whole Terraform commands against a real Conductor server behind a proxy that adds a
// round-trip time, and prints the figures as Markdown.
package main

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/testenv"
)

// bench is one run of the benchmark.
type bench struct {
	t      testenv.T
	server testenv.Conductor
	proxy  *testenv.Proxy

	// peer is the path of the restapi provider's binary, and empty to leave it out.
	peer            string
	runs, applyRuns int
	delay           time.Duration
	results         map[string]measurement
}

func main() {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	b := &bench{results: map[string]measurement{}}
	only := flag.String("only", strings.Join(names, ","), "the scenarios to run")
	flag.DurationVar(&b.delay, "delay", 50*time.Millisecond, "the round-trip time")
	flag.StringVar(&b.peer, "peer", "", "the path of a terraform-provider-restapi binary to compare with")
	flag.IntVar(&b.runs, "runs", 3, "how often to repeat each plan, and each apply of the fleet of 500")
	flag.IntVar(&b.applyRuns, "apply-runs", 1, "how often to repeat the other first applies, which can take minutes")
	var server testenv.ConductorOptions
	flag.BoolVar(&server.OneConnection, "one-connection", false, "give the server one connection to SQLite, so that its writes never collide")
	flag.Parse()

	testenv.Main(func(t testenv.T) {
		chosen := strings.Split(*only, ",")
		for _, name := range chosen {
			if !slices.Contains(names, name) {
				t.Fatalf("There is no scenario %q. Choose from %s.", name, strings.Join(names, ", "))
			}
		}
		if b.runs < 1 || b.applyRuns < 1 {
			t.Fatalf("-runs and -apply-runs must be at least 1.")
		}
		b.t, b.server = t, testenv.StartConductor(t, server)
		b.proxy = testenv.NewProxy(t, b.server.URL)
		b.warmUp()
		b.proxy.SetDelay(b.delay)

		version, _, _ := strings.Cut(testenv.NewBareWorkspace(t).Must("version").Stdout, "\n")
		fmt.Printf("%s, %d cores, %s round trip\n\n%s", version, runtime.NumCPU(), b.delay, measurementHeader)
		for _, s := range scenarios {
			if slices.Contains(chosen, s.name) {
				s.run(b)
			}
		}
		b.printTargets()
	})
}
