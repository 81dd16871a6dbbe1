// Package schedules holds the Terraform types that schedule agents.
package schedules

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/provider/core"
)

// Types lists them for the provider.
func Types() core.Types {
	seen := &seenPauses{}
	return core.Types{
		Resources: []func() resource.Resource{
			func() resource.Resource { return &scheduleResource{seen: seen} },
			func() resource.Resource { return &exclusiveResource{} },
		},
		DataSources:   []func() datasource.DataSource{func() datasource.DataSource { return &schedulesDataSource{} }},
		ListResources: []func() list.ListResource{func() list.ListResource { return &scheduleList{} }},
		Functions:     []func() function.Function{func() function.Function { return cronNext{} }},
	}
}
