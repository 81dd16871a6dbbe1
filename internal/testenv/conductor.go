package testenv

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strconv"
	"sync"

	"terraform-provider-agentplane/internal/testenv/tools"
)

// ConductorVariable names the environment variable through which a test run shares one Conductor server.
const ConductorVariable = "AGENTPLANE_TEST_CONDUCTOR_URL"

// Conductor is a real Conductor server whose only model is [SharedModel]. Its URL ends in /api.
type Conductor struct {
	API
	prunable bool
}

// ConductorOptions adjusts a dedicated server.
type ConductorOptions struct {
	// Port is the loopback port. The default is a free one.
	Port int
	// Properties add to the server's settings, or replace them.
	Properties map[string]string
	// Env holds further environment variables, as NAME=value.
	Env []string
	// OneConnection has the server's writes wait in line. Otherwise they poll for SQLite's one write lock, and a
	// busy server fails the run whose turn does not come. Such a server hangs if an execution is removed.
	OneConnection bool
}

var ownSharedConductor, ownStockConductor = processConductor(ConductorOptions{OneConnection: true}), processConductor(ConductorOptions{})

// processConductor starts a server at first use, which nothing stops but the end of the process.
func processConductor(options ConductorOptions) func(T) Conductor {
	start := sync.OnceValues(func() (Conductor, error) {
		server, _, err := startConductor(context.Background(), options)
		return server, err
	})
	return func(t T) Conductor {
		t.Helper()
		SkipIfShort(t)
		server, err := start()
		Check(t, err)
		return server
	}
}

// SharedConductor returns the server of this test run, or starts one for this process if the run has none.
// Other tests use it at the same time, so name objects with [Name].
func SharedConductor(t T) Conductor {
	t.Helper()
	SkipIfShort(t)
	if url := os.Getenv(ConductorVariable); url != "" {
		return Conductor{API: API{URL: url}}
	}
	return ownSharedConductor(t)
}

// PrunableConductor is SharedConductor for a test that calls [Conductor.Prune].
func PrunableConductor(t T) Conductor {
	t.Helper()
	server := ownStockConductor
	if IsCluster() {
		server = SharedConductor
	}
	return Conductor{API: server(t).API, prunable: true}
}

// StartConductor starts an empty server that stops when the test ends. It takes ten seconds or more.
func StartConductor(t T, options ConductorOptions) Conductor {
	t.Helper()
	SkipIfShort(t)
	server, process, err := startConductor(t.Context(), options)
	Check(t, err)
	t.Cleanup(process.Stop)
	return server
}

func startConductor(ctx context.Context, options ConductorOptions) (Conductor, *Process, error) {
	java, err := tools.Java.Path(ctx)
	if err != nil {
		return Conductor{}, nil, err
	}
	jar, err := tools.ConductorJar(ctx)
	if err != nil {
		return Conductor{}, nil, err
	}
	port := options.Port
	if port == 0 {
		port, err = FreePort(ctx)
	} else {
		err = reservePort(ctx, port)
	}
	if err != nil {
		return Conductor{}, nil, fmt.Errorf("choose another port for Conductor: %w", err)
	}

	model := SharedModel()
	properties := conductorProperties(port, model)
	if options.OneConnection {
		properties["spring.datasource.hikari.maximum-pool-size"] = "1"
		properties["spring.datasource.hikari.connection-timeout"] = "120000"
	}
	maps.Copy(properties, options.Properties)
	command := []string{java, "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=.", "-jar", jar}
	for name, value := range properties {
		command = append(command, "--"+name+"="+value)
	}

	url := fmt.Sprintf("http://127.0.0.1:%d/api", port)
	process, err := StartProcess(ctx, ProcessSpec{
		Command: command,
		Env: append([]string{
			"OPENAI_API_KEY=scripted",
			"OPENAI_BASE_URL=" + model.URL,
			// Otherwise the server probes Ollama's usual port, where a real one may be listening.
			"OLLAMA_BASE_URL=" + model.URL,
			// A run's first script can take longer than the default 4 seconds on a busy machine.
			"CONDUCTOR_SCRIPT_MAX_EXECUTION_SECONDS=60",
		}, options.Env...),
		Ready: Answers(url + "/health"),
	})
	return Conductor{API: API{URL: url}}, process, err
}

func conductorProperties(port int, model Model) map[string]string {
	return map[string]string{
		"server.address":                       "127.0.0.1",
		"server.port":                          strconv.Itoa(port),
		"spring.datasource.url":                "jdbc:sqlite:conductor.db?busy_timeout=15000&journal_mode=WAL",
		"conductor.db.type":                    "sqlite",
		"conductor.queue.type":                 "sqlite",
		"conductor.indexing.type":              "sqlite",
		"conductor.enable.ui.serving":          "false",
		"conductor.integrations.ai.enabled":    "true",
		"conductor.ai.openai.base-url":         model.URL,
		"conductor.scheduler.enabled":          "true",
		"conductor.scheduler.initial-delay-ms": "1000",

		// These halve the server's use of the processor while it is idle.
		"conductor.app.system-task-worker-poll-interval": "200ms",
		"conductor.app.system-task-queue-pop-timeout":    "0ms",
		"conductor.app.sweeper-thread-count":             "1",
		"conductor.scheduler.polling-interval":           "1000",
		"conductor.scheduler.archival-thread-count":      "1",
	}
}

// Deploy deploys an agent from its JSON configuration, replacing any of that name.
func (c Conductor) Deploy(t T, agentConfig string) {
	t.Helper()
	c.Must(t, http.MethodPost, "/agent/deploy", `{"agentConfig":`+agentConfig+`}`)
}

// Start starts a deployed agent and returns the execution's id.
func (c Conductor) Start(t T, agent, prompt string) string {
	t.Helper()
	var started struct {
		ExecutionID string `json:"executionId"`
	}
	c.Must(t, http.MethodPost, "/agent/start", JSON(t, map[string]string{"name": agent, "prompt": prompt})).Decode(t, &started)
	return started.ExecutionID
}

// Await waits for an execution to end and returns the server's status, such as COMPLETED.
func (c Conductor) Await(t T, executionID string) string {
	t.Helper()
	var execution struct {
		Status     string `json:"status"`
		IsComplete bool   `json:"isComplete"`
	}
	Eventually(t, "execution "+executionID+" to end", func() bool {
		c.Get(t, "/agent/"+executionID+"/status", &execution)
		return execution.IsComplete
	})
	return execution.Status
}

// Prune removes an execution, as an operator's clean-up would.
func (c Conductor) Prune(t T, executionID string) {
	t.Helper()
	if !c.prunable {
		t.Fatalf("Removing an execution would hang the shared server. Use PrunableConductor.")
	}
	c.Must(t, http.MethodDelete, "/workflow/"+executionID+"/remove?archiveWorkflow=false", "")
}

// ProviderBlock returns the provider's configuration for the Conductor server at a URL.
func ProviderBlock(url string) string {
	return fmt.Sprintf(`
provider "agentplane" {
  conductor {
    server_url = %q
  }
}
`, url)
}
