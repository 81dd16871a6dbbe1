package core

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-agentplane/internal/execution"
)

// RunTimeout reads how long a run may take. It takes the Create or Invoke method of a timeouts block.
func RunTimeout(ctx context.Context, read func(context.Context, time.Duration) (time.Duration, diag.Diagnostics), diags *diag.Diagnostics) time.Duration {
	timeout, problems := read(ctx, execution.DefaultTimeout)
	if diags.Append(problems...); !problems.HasError() && timeout <= 0 {
		diags.AddAttributeError(path.Root("timeouts"), "Invalid timeout", "The timeout must be above zero, such as \"10m\".")
	}
	return timeout
}
