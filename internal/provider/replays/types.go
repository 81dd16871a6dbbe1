// Package replays holds the Terraform types that work with Chidori's checkpoints.
package replays

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/provider/core"
	"terraform-provider-agentplane/internal/replay"
)

// Types lists them for the provider.
func Types() core.Types {
	return core.Types{
		Resources:   []func() resource.Resource{func() resource.Resource { return &checkResource{} }},
		DataSources: []func() datasource.DataSource{func() datasource.DataSource { return &manifestDataSource{} }},
		Actions:     []func() action.Action{func() action.Action { return &saveAction{} }},
	}
}

var (
	validSessionID = core.Parses("session id", func(id string) (string, error) { return id, chidori.CheckID(id) })
	validPath      = core.Parses("path", replay.CheckPath)
)

// trimmed drops the space that file() or a heredoc leaves around a value.
func trimmed(value interface{ ValueString() string }) string {
	return strings.TrimSpace(value.ValueString())
}
