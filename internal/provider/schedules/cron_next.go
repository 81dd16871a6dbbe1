package schedules

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/cron"
	"terraform-provider-agentplane/internal/schedule"
)

const (
	maxFirings = 10_000
	// lastYear is the last that RFC 3339 can write.
	lastYear = 9999
)

type cronNext struct{}

func (cronNext) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "cron_next"
}

func (cronNext) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "List the next times at which a cron expression fires",
		MarkdownDescription: "Returns the next firings of a cron expression, as `agentplane_schedule` reads it, in RFC 3339 with the zone's offset. " +
			"A time that a clock change skips is left out, and one that it repeats comes twice. " +
			"The list is empty if the date never comes. It needs no server.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "cron", MarkdownDescription: "Five fields, the server's six, or a macro such as `@daily`."},
			function.StringParameter{Name: "timezone", MarkdownDescription: "An IANA name such as `Europe/Berlin`, or an offset such as `+02:00`."},
			function.StringParameter{
				Name: "after", MarkdownDescription: "An RFC 3339 time, exclusive. `plantimestamp()` gives the present, and a result that changes over time.",
			},
			function.Float64Parameter{Name: "count", MarkdownDescription: "How many firings to return, from 1 to 10,000."},
		},
		Return: function.ListReturn{ElementType: types.StringType},
	}
}

func (cronNext) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var (
		cronText, zoneName, afterText string
		count                         float64
	)
	if resp.Error = req.Arguments.Get(ctx, &cronText, &zoneName, &afterText, &count); resp.Error != nil {
		return
	}
	expression, cronErr := cron.Parse(cronText)
	never := errors.Is(cronErr, cron.ErrNever)
	if never {
		cronErr = nil
	}
	zone, zoneErr := cron.LoadZone(zoneName)
	after, afterErr := schedule.ParseInstant(afterText)
	var countErr error
	if count < 1 || count > maxFirings || count != math.Trunc(count) {
		countErr = fmt.Errorf("it must be a whole number between 1 and %d, not %v", maxFirings, count)
	}
	for position, err := range []error{cronErr, zoneErr, afterErr, countErr} {
		if err != nil {
			resp.Error = function.NewArgumentFuncError(int64(position), err.Error())
			return
		}
	}
	firings := []string{}
	for t := after.In(zone); !never && len(firings) < int(count); {
		var ok bool
		if t, ok = expression.Next(t); !ok || t.Year() > lastYear {
			break
		}
		firings = append(firings, t.Format(time.RFC3339))
	}
	resp.Error = resp.Result.Set(ctx, firings)
}
