package testenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"terraform-provider-agentplane/internal/testenv/tools"
)

// CLIVariable names the environment variable that chooses the program under test: terraform (the default) or tofu.
const CLIVariable = "AGENTPLANE_CLI"

func cliName() string {
	return cmp.Or(os.Getenv(CLIVariable), tools.Terraform.Name)
}

var cliPath = sync.OnceValues(func() (string, error) {
	for _, tool := range []tools.Tool{tools.Terraform, tools.OpenTofu} {
		if tool.Name == cliName() {
			return tool.Path(context.Background())
		}
	}
	return "", fmt.Errorf("%s is %q, but must be terraform or tofu", CLIVariable, cliName())
})

// CLI returns the path of Terraform or OpenTofu, whichever is under test.
// A test that calls it must be named TestAcc..., because make test repeats just those under OpenTofu.
func CLI(t T) string {
	t.Helper()
	if test, ok := t.(*testing.T); ok && !strings.HasPrefix(test.Name(), "TestAcc") {
		t.Fatalf("%s runs Terraform, so its name must start with TestAcc for it to run under OpenTofu too", test.Name())
	}
	SkipIfShort(t)
	path, err := cliPath()
	Check(t, err)
	return path
}

// IsOpenTofu reports whether the program under test is OpenTofu.
func IsOpenTofu() bool {
	return cliName() == tools.OpenTofu.Name
}

// TerraformOnly skips a test under OpenTofu, which lacks the named feature.
func TerraformOnly(tb testing.TB, feature string) {
	tb.Helper()
	if IsOpenTofu() {
		tb.Skip("OpenTofu lacks " + feature)
	}
}
