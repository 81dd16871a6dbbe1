// Package executions holds the Terraform types that start, steer and read runs on either server.
package executions

import (
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/provider/core"
)

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{
		Resources: []func() resource.Resource{func() resource.Resource { return &runResource{} }},
		DataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &executionDataSource{} },
			func() datasource.DataSource { return &executionsDataSource{} },
			func() datasource.DataSource { return &tokenUsageDataSource{} },
		},
		Actions: []func() action.Action{
			func() action.Action { return &runAction{} },
			func() action.Action { return &respondAction{} },
			func() action.Action { return &signalAction{} },
			func() action.Action { return &stopAction{} },
		},
	}
}
