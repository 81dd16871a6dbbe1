package acctest_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-agentplane/internal/provider/acctest"
)

func TestAccHarnessServesTheProvider(t *testing.T) {
	t.Parallel()
	acctest.Steps(t, resource.TestStep{
		Config: `
			provider "agentplane" {}
			resource "agentplane_nonsense" "test" {}`,
		ExpectError: acctest.Error("Invalid resource type", `does not support resource type "agentplane_nonsense".`),
	})
}
