package agent

import (
	"regexp"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/transport"
)

// Masked stands in for a header's value that was read from the server and may be a secret.
const Masked = transport.Masked

var (
	// secretReference is a header that only names a secret which the server holds.
	secretReference = regexp.MustCompile(`^([A-Za-z]{1,12} )?\$\{[\w.]+\}$`)
	credentialName  = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|credential|signature|session|jwt`)
	credentialValue = regexp.MustCompile(`(?i)^(bearer|basic|token) |[\w+=-]{20}`)
)

// isHeader reports a path that leads to the value of one HTTP header.
func isHeader(path document.Path) bool {
	inTool := path.KeyFromEnd(2) == "config" && path.KeyFromEnd(4) == "tools"
	return path.KeyFromEnd(1) == "headers" && (inTool || path.KeyFromEnd(3) == "plannerContext")
}

// eachLiteralHeader visits the header values that are more than a reference to a secret.
func eachLiteralHeader(config *document.Value, visit func(document.Path, *document.Value)) {
	config.Walk(func(path document.Path, value *document.Value) {
		if isHeader(path) && value.Text != "" && !secretReference.MatchString(value.Text) {
			visit(path, value)
		}
	})
}

// HideHeaders keeps a definition's literal headers out of later errors, even when the server echoes them.
// The definition is read only if there is such an error.
func (d *Deployer) HideHeaders(read func() (*Definition, error)) {
	d.client.HideLazily(func() (values []string) {
		if definition, err := read(); err == nil {
			eachLiteralHeader(definition.config, func(_ document.Path, value *document.Value) { values = append(values, value.Text) })
		}
		return values
	})
}

// masking returns a copy in which the literal headers that hide picks read Masked.
func (d *Definition) masking(hide func(path document.Path, value string) bool) *Definition {
	config := d.config.Clone()
	eachLiteralHeader(config, func(path document.Path, value *document.Value) {
		if hide(path, value.Text) {
			*value = *document.NewString(Masked)
		}
	})
	return trusted(config, d.Framework)
}

// WithoutCredentials masks the headers that look like literal credentials. It is for a definition
// that comes from the server and will be shown whole.
func (d *Definition) WithoutCredentials() *Definition {
	return d.masking(func(path document.Path, value string) bool {
		return credentialName.MatchString(path.KeyFromEnd(0)) || credentialValue.MatchString(value)
	})
}

// WithoutHeaders masks every literal header.
func (d *Definition) WithoutHeaders() *Definition {
	return d.masking(func(document.Path, string) bool { return true })
}

// WithoutForeignHeaders masks every literal header that the user's own definition does not have in that place.
func (d *Definition) WithoutForeignHeaders(own *Definition) *Definition {
	return d.masking(func(path document.Path, value string) bool { return own.config.At(path).Str() != value })
}

// checkMasks keeps an imported definition from putting the mask in a real credential's place.
func (d *Definition) checkMasks(findings *finding.List) {
	eachLiteralHeader(d.config, func(path document.Path, value *document.Value) {
		if value.Text == Masked {
			d.errorf(findings, path, "Masked header cannot be deployed", "this header's value was masked when it was read from the server. "+
				"Put the real value in its place, or better a reference to a secret that the server holds, such as ${SHOP_TOKEN}. "+
				"If ignore_changes covers the header, lift that for this apply.")
		}
	})
}
