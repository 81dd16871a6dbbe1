package core

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

// Parses makes a validator out of the function that will later read the value, so that the two agree.
func Parses[T any](what string, parse func(string) (T, error)) validator.String {
	return parses{what: what, check: func(text string) error {
		_, err := parse(text)
		return err
	}}
}

type parses struct {
	what  string
	check func(string) error
}

func (p parses) Description(context.Context) string { return "must be a valid " + p.what }

func (p parses) MarkdownDescription(ctx context.Context) string { return p.Description(ctx) }

func (p parses) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := p.check(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+p.what, Sentence(err))
	}
}
