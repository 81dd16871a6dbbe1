package executions

import (
	"maps"
	"math/big"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/provider/core"
)

// numberPrecision is Terraform's own, so a cost equals the same number typed in a condition.
const numberPrecision = 512

type tokenUsageModel struct {
	filterModel
	ExecutionIDs    []types.String `tfsdk:"execution_ids"`
	Prices          pricesModel    `tfsdk:"prices"`
	AllowIncomplete types.Bool     `tfsdk:"allow_incomplete"`

	lineModel
	Complete        types.Bool            `tfsdk:"complete"`
	ByAgent         map[string]lineModel  `tfsdk:"by_agent"`
	ByModel         map[string]spendModel `tfsdk:"by_model"`
	ByCorrelationID map[string]lineModel  `tfsdk:"by_correlation_id"`
}

type spendModel struct {
	tokensModel
	Cost types.Number `tfsdk:"cost"`
}

type lineModel struct {
	spendModel
	ExecutionCount types.Int64 `tfsdk:"execution_count"`
}

func (m *tokenUsageModel) setReport(report execution.Report) {
	convert := func(line execution.Line) lineModel {
		cost := types.NumberNull()
		if m.Prices != nil {
			cost = types.NumberValue(new(big.Float).SetPrec(numberPrecision).SetRat(line.Cost))
		}
		return lineModel{spendModel{tokensOf(line.Tokens), cost}, types.Int64Value(line.Runs)}
	}
	m.lineModel = convert(report.Total)
	m.ByAgent, m.ByCorrelationID = convertLines(report.ByAgent, convert), convertLines(report.ByCorrelationID, convert)
	m.ByModel = convertLines(report.ByModel, func(line execution.Line) spendModel { return convert(line).spendModel })
}

func convertLines[T any](lines map[string]execution.Line, convert func(execution.Line) T) map[string]T {
	converted := make(map[string]T, len(lines))
	for key, line := range lines {
		converted[key] = convert(line)
	}
	return converted
}

// pricesModel is a map of maps, not of objects, so that a misspelt rate is refused and not dropped.
type pricesModel map[string]map[string]types.Number

func (m pricesModel) parse(diags *diag.Diagnostics) map[string]execution.Price {
	if m == nil {
		return nil
	}
	prices := map[string]execution.Price{}
	for _, model := range slices.Sorted(maps.Keys(m)) {
		rates := map[string]*big.Rat{}
		for key, number := range m[model] {
			if !number.IsNull() {
				// The decimal text is what the user typed; the binary value of 0.1 is not. Infinity gives nil.
				rates[key], _ = new(big.Rat).SetString(number.ValueBigFloat().Text('g', -1))
			}
		}
		price, err := execution.NewPrice(rates)
		if err != nil {
			diags.AddAttributeError(path.Root("prices").AtMapKey(model), "Invalid price", core.Sentence(err))
		}
		prices[model] = price
	}
	return prices
}
