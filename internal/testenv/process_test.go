package testenv_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

const reportVariable = "AGENTPLANE_TEST_REPORT"

// startSleeper starts a server that writes its process id and its scratch folder to the report file.
func startSleeper(t *testing.T, report string) *testenv.Process {
	t.Helper()
	process, err := testenv.StartProcess(t.Context(), testenv.ProcessSpec{
		Command: []string{"sh", "-c", `echo "$$ $HOME" >"$0.new"; mv "$0.new" "$0"; exec sleep 600`, report},
		Ready: func(context.Context) bool {
			_, err := os.Stat(report)
			return err == nil
		},
	})
	testenv.Check(t, err)
	return process
}

func sleeperIsGone(t *testing.T, report string) bool {
	t.Helper()
	content, err := os.ReadFile(report)
	testenv.Check(t, err)
	pid, scratch, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
	_, err = os.Stat(scratch)
	return errors.Is(err, fs.ErrNotExist) && exec.CommandContext(t.Context(), "sh", "-c", `kill -0 "$0"`, pid).Run() != nil
}

func TestProcessStops(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "report")
	process := startSleeper(t, report)
	if sleeperIsGone(t, report) {
		t.Fatal("the server is not running")
	}
	process.Stop()
	if !sleeperIsGone(t, report) {
		t.Error("the server or its folder outlived Stop")
	}
}

func TestProcessStopsWhenItsParentIsKilled(t *testing.T) {
	t.Parallel()
	if report := os.Getenv(reportVariable); report != "" {
		startSleeper(t, report)
		testenv.Check(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}

	report := filepath.Join(t.TempDir(), "report")
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), reportVariable+"="+report)
	if err := parent.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("the parent ended with %v", err)
	}
	testenv.Eventually(t, "the server to stop", func() bool { return sleeperIsGone(t, report) })
}

func TestProcessInheritsNoKeysAndReportsItsLog(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "real")
	_, err := testenv.StartProcess(t.Context(), testenv.ProcessSpec{
		Command: []string{"sh", "-c", `echo "key=[$OPENAI_API_KEY] given=[$GIVEN]"`},
		Env:     []string{"GIVEN=yes"},
		Ready:   func(context.Context) bool { return false },
	})
	if err == nil || !strings.Contains(err.Error(), "key=[] given=[yes]") {
		t.Errorf("got %v", err)
	}
}
