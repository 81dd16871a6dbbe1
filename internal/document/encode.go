package document

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// JSON writes the value compactly, with its keys in their order.
func (v *Value) JSON() []byte { return v.appendJSON(nil, false) }

// Canonical is the same JSON for values that differ only in key order, in how a number is written, or in
// Unicode normalisation, which Terraform applies to every string.
func (v *Value) Canonical() []byte { return v.appendJSON(nil, true) }

// Hash is that of the canonical form.
func (v *Value) Hash() string {
	sum := sha256.Sum256(v.Canonical())
	return hex.EncodeToString(sum[:])
}

// Equal compares the canonical forms.
func Equal(a, b *Value) bool {
	if a == nil || b == nil || a.Kind != b.Kind {
		return a == b
	}
	return bytes.Equal(a.Canonical(), b.Canonical())
}

// Reencoded is the canonical form as Terraform's jsonencode spells it, with <, > and & escaped.
func (v *Value) Reencoded() ([]byte, error) { return json.Marshal(json.RawMessage(v.Canonical())) }

// IsReencoded reports whether the text is another spelling that jsonencode makes of an original that holds JSON.
func IsReencoded(text, original string) bool {
	if text == original || !json.Valid([]byte(original)) {
		return false
	}
	root, err := ParseJSON([]byte(original))
	if err != nil {
		return false
	}
	reencoded, err := root.Reencoded()
	return err == nil && string(reencoded) == text
}

func (v *Value) appendJSON(out []byte, canonical bool) []byte {
	switch {
	case v == nil, v.Kind == Null:
		return append(out, "null"...)
	case v.Kind == String:
		return appendString(out, v.Text, canonical)
	case v.Kind == Number && canonical:
		return append(out, canonicalNumber(v.Text)...)
	case v.Kind == List:
		out = append(out, '[')
		for i, item := range v.Items {
			out = item.appendJSON(appendComma(out, i), canonical)
		}
		return append(out, ']')
	case v.Kind == Object:
		members := v.Members
		if canonical {
			members = slices.SortedFunc(slices.Values(members), func(a, b Member) int {
				return strings.Compare(norm.NFC.String(a.Key), norm.NFC.String(b.Key))
			})
		}
		out = append(out, '{')
		for i, m := range members {
			out = append(appendString(appendComma(out, i), m.Key, canonical), ':')
			out = m.Value.appendJSON(out, canonical)
		}
		return append(out, '}')
	}
	return append(out, v.Text...)
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendString(out []byte, text string, canonical bool) []byte {
	if canonical {
		text = norm.NFC.String(text)
	}
	// The only error is invalid UTF-8, which is written as U+FFFD all the same.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

// canonicalNumber keeps integers exact and reads the rest as doubles, as the server does.
func canonicalNumber(text string) string {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && f == 0:
		return "0"
	case err != nil, !strings.ContainsAny(text, ".eE"):
		return text
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
