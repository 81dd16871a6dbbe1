// Package acctest runs terraform-plugin-testing cases against the provider in this process, under the program that
// [testenv.CLI] chooses. For exit codes, warnings, saved plans or Ctrl-C, use a [testenv.Workspace] instead.
package acctest

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-agentplane/internal/provider"
	"terraform-provider-agentplane/internal/testenv"
)

var prepared sync.Once

// Test runs a test case, adding the provider to its factories. It needs no TF_ACC.
func Test(t *testing.T, testCase resource.TestCase) {
	t.Helper()
	cli := testenv.CLI(t)
	prepared.Do(func() { testenv.Check(t, prepareEnvironment(cli)) })

	factories := map[string]func() (tfprotov6.ProviderServer, error){
		//nolint:unparam // The testing library fixes this signature.
		"agentplane": func() (tfprotov6.ProviderServer, error) { return provider.Server("test")(), nil },
	}
	maps.Copy(factories, testCase.ProtoV6ProviderFactories)
	testCase.ProtoV6ProviderFactories = factories
	resource.UnitTest(t, testCase)
}

// Steps runs a test case that has nothing but steps.
func Steps(t *testing.T, steps ...resource.TestStep) {
	t.Helper()
	Test(t, resource.TestCase{Steps: steps})
}

// Error returns a pattern for ExpectError that matches the texts in order, wherever Terraform has wrapped them.
func Error(texts ...string) *regexp.Regexp {
	patterns := make([]string, len(texts))
	for i, text := range texts {
		patterns[i] = strings.Join(strings.Fields(regexp.QuoteMeta(text)), `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(patterns, ".*"))
}

// prepareEnvironment sets up the testing library, which reads only the environment, and keeps the developer's own
// servers, credentials and Terraform settings away from the tests.
func prepareEnvironment(cli string) error {
	var errs []error
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CONDUCTOR_") || strings.HasPrefix(name, "CHIDORI_") {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	errs = append(errs,
		os.Setenv("TF_ACC_TERRAFORM_PATH", cli),
		os.Setenv("TF_CLI_CONFIG_FILE", os.DevNull),
		os.Setenv("CHECKPOINT_DISABLE", "1"),
	)
	if testenv.IsOpenTofu() {
		errs = append(errs,
			os.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org"),
			os.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp"),
		)
	}
	return errors.Join(errs...)
}
