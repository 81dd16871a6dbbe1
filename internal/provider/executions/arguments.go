package executions

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-jsontypes/jsontypes"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-agentplane/internal/provider/core"
)

// serverArguments says which arguments of a type belong to one server.
type serverArguments struct {
	conductor, chidori serverRule
}

type serverRule struct {
	// required and optional are refused on the other server.
	required, optional []string
	// shared are required here, and optional there.
	shared []string
	// advice follows the refusal of the other server's argument.
	advice string
}

// suit reports whether the arguments suit the configured server, and adds errors if not. What is not
// known yet, be it the server or a value, is checked when apply plans again.
func (a serverArguments) suit(session *core.Session, config tfsdk.Config, diags *diag.Diagnostics) bool {
	if session.Pending() {
		return true
	}
	own, ownName, other, otherName := a.conductor, "Conductor", a.chidori, "Chidori"
	if session.Chidori != nil {
		own, ownName, other, otherName = other, otherName, own, ownName
	}
	values := core.Attributes(config.Raw)
	for _, names := range [][]string{other.required, other.optional} {
		for _, name := range names {
			if isGiven(values[name]) {
				diags.AddAttributeError(path.Root(name), "This argument needs a "+otherName+" server", strings.TrimSpace(
					fmt.Sprintf("The provider is configured for %s, which has no use for %s. %s", ownName, name, own.advice)))
			}
		}
	}
	for _, names := range [][]string{own.required, own.shared} {
		for _, name := range names {
			if values[name].IsNull() {
				diags.AddAttributeError(path.Root(name), "Missing required argument", fmt.Sprintf("On %s, %s is required.", ownName, name))
			}
		}
	}
	return !diags.HasError()
}

// isGiven takes an empty collection for an absent one, as it must for a block.
func isGiven(value tftypes.Value) bool {
	if !value.IsKnown() || value.IsNull() {
		return false
	}
	var elements []tftypes.Value
	return value.As(&elements) != nil || len(elements) > 0
}

// parseID forgives the line break that a file or a command's output leaves.
func parseID(text string) (string, error) {
	id := strings.TrimSpace(text)
	if id == "" {
		return "", errors.New("the id is empty")
	}
	return id, nil
}

func idOf(value types.String) string { return strings.TrimSpace(value.ValueString()) }

var idValidators = []validator.String{core.Parses("execution id", parseID)}

var objectValidators = []validator.String{core.Parses("JSON object", func(text string) (fields map[string]json.RawMessage, err error) {
	if json.Unmarshal([]byte(text), &fields) != nil || fields == nil {
		err = errors.New("it must be a JSON object, as from jsonencode({ ... })")
	}
	return fields, err
})}

func rawJSON(value jsontypes.Normalized) json.RawMessage {
	if value.IsNull() {
		return nil
	}
	return json.RawMessage(value.ValueString())
}

func timeOrNull(t time.Time) types.String {
	if t.IsZero() {
		return types.StringNull()
	}
	return types.StringValue(t.UTC().Format("2006-01-02T15:04:05.000Z07:00"))
}
