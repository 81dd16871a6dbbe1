package agent

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-agentplane/internal/document"
)

// normalForm is the config less everything that does not change its meaning: defaults, empty values, and
// what the server adds or drops on deploy. Key order and the spelling of numbers are left to document.Hash.
func normalForm(config *document.Value, framework string) *document.Value {
	if framework != "" {
		return withoutDefaults(config, nil)
	}
	return normalObject(config, agentShape)
}

func normalObject(value *document.Value, s *shape) *document.Value {
	if !value.Is(document.Object) {
		return value
	}
	out := document.NewObject()
	for _, m := range value.Members {
		k, known := s.keys[m.Key]
		if m.Value.Is(document.Null) || slices.Contains(s.harmless, m.Key) {
			continue
		}
		if known {
			m.Value = normalMember(value, m, k)
			if document.Equal(m.Value, k.fallback) || m.Value.IsEmpty() && k.fallback == nil {
				continue
			}
		}
		out.Members = append(out.Members, m)
	}
	// The server refuses a prefill without arguments, so empty ones have to stay.
	if _, isPrefill := s.keys["arguments"]; isPrefill && value.Get("arguments").Is(document.Object) {
		out.Set("arguments", value.Get("arguments"))
	}
	return out
}

func normalMember(parent *document.Value, m document.Member, k key) *document.Value {
	value, _ := coerce(m.Value, k.holds)
	switch {
	case m.Key == "strategy" && value.Is(document.String):
		return document.NewString(strings.ToLower(value.Text))
	case m.Key == "config":
		return normalToolConfig(value, parent.Get("toolType").Str())
	case k.shape != nil && value.Is(document.List):
		items := &document.Value{Kind: document.List}
		for _, item := range value.Items {
			items.Items = append(items.Items, normalNested(item, k.shape))
		}
		return items
	case k.shape != nil:
		return normalNested(value, k.shape)
	}
	return value
}

// normalNested takes out the flag and the worker tool that the server gives a claude-code sub-agent.
func normalNested(value *document.Value, s *shape) *document.Value {
	value = normalObject(value, s)
	if s != agentShape || !strings.HasPrefix(value.Get("model").Str(), "claude-code") {
		return value
	}
	worker := document.NewObject(
		document.Member{Key: "name", Value: value.Get("name")},
		document.Member{Key: "description", Value: document.NewString("Claude Agent SDK passthrough worker")})
	if tools := value.Get("tools").Elements(); len(tools) == 1 && document.Equal(tools[0], worker) {
		value = value.Without("tools")
	}
	if metadata := value.Get("metadata").Without("_framework_passthrough"); !metadata.IsEmpty() {
		value.Set("metadata", metadata)
		return value
	}
	return value.Without("metadata")
}

func normalToolConfig(config *document.Value, toolType string) *document.Value {
	config = config.Without()
	// Some SDKs send the one accepted media type as a list.
	if accept := config.Get("accept").Elements(); toolType == "http" && len(accept) == 1 {
		config.Set("accept", accept[0])
	}
	if child := config.Get("agentConfig"); toolType == "agent_tool" && child.Is(document.Object) {
		// Deploy sets workflowName to the child's name, whatever was sent.
		config = config.Without("workflowName")
		config.Set("agentConfig", NormalChild(child))
	}
	return withoutDefaults(config, toolDefaults[toolType])
}

// NormalChild is the normal form of an inline child's config.
func NormalChild(config *document.Value) *document.Value {
	return normalForm(config, childFramework(config))
}

func withoutDefaults(value *document.Value, defaults map[string]*document.Value) *document.Value {
	if !value.Is(document.Object) {
		return value
	}
	return document.NewObject(slices.DeleteFunc(slices.Clone(value.Members), func(m document.Member) bool {
		return m.Value.IsEmpty() || document.Equal(m.Value, defaults[m.Key])
	})...)
}

// coerce reads a scalar as the server does, "7" for 7 and the reverse, and reports whether it fits.
func coerce(value *document.Value, holds holding) (*document.Value, bool) {
	if value == nil {
		return nil, true
	}
	isScalar := value.Is(document.String) || value.Is(document.Number) || value.Is(document.Bool)
	switch holds {
	case text:
		if isScalar {
			return document.NewString(value.Text), true
		}
	case boolean:
		if word := strings.ToLower(value.Text); word == "true" || word == "false" {
			return document.NewBool(word == "true"), true
		}
	case integer, decimal:
		f, err := strconv.ParseFloat(strings.TrimSpace(value.Text), 64)
		isInt := f == math.Trunc(f) && math.Abs(f) <= math.MaxInt32
		if err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) && (isInt || holds == decimal) {
			return &document.Value{Kind: document.Number, Text: strconv.FormatFloat(f, 'f', -1, 64)}, true
		}
	case object:
		return value, value.Is(document.Object)
	case list:
		return value, value.Is(document.List)
	case texts:
		return coerceTexts(value)
	case anything:
		return value, true
	}
	return value, false
}

func coerceTexts(value *document.Value) (*document.Value, bool) {
	if !value.Is(document.List) {
		return value, false
	}
	coerced := &document.Value{Kind: document.List}
	for _, item := range value.Items {
		asText, ok := coerce(item, text)
		if !ok {
			return value, false
		}
		coerced.Items = append(coerced.Items, asText)
	}
	return coerced, true
}
