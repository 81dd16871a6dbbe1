// Package agents holds the Terraform types that deploy and list agents.
package agents

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/provider/core"
)

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{
		Resources: []func() resource.Resource{
			func() resource.Resource { return &deployment{format: typedFormat{}} },
			func() resource.Resource { return &deployment{format: manifestFormat{}} },
		},
		ListResources: []func() list.ListResource{
			func() list.ListResource { return &deployment{format: typedFormat{}} },
			func() list.ListResource { return &deployment{format: manifestFormat{}} },
		},
		DataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &deploymentData{} },
			func() datasource.DataSource { return &deploymentsData{} },
		},
	}
}
