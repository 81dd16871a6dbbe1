// Package agent reads, compares and checks agent definitions, and keeps them deployed on Conductor.
package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// Frameworks are those whose raw configs the server can compile.
var Frameworks = []string{"openai", "google_adk", "langgraph", "langchain", "vercel_ai", "claude_agent_sdk", "skill"}

// runKeys belong to the start of a run. The SDKs send them with a deploy, which ignores them.
var runKeys = []string{"prompt", "sessionId", "media", "context", "idempotencyKey", "runId", "static_plan"}

const invalidDefinition = "Invalid agent definition"

// Definition is an agent as the server takes it. It does not change once made.
type Definition struct {
	// Framework is empty for a native agent config.
	Framework string
	config    *document.Value
	normal    *document.Value
	// rename gives a path in the config the name that the user knows it by.
	rename func(document.Path) string
}

// Parse reads YAML or JSON: a bare config, or a request body. The framework, if given, says whose raw
// config a bare one is. Errors are a finding.List.
func Parse(text, framework string) (*Definition, error) {
	root, err := document.Parse(text)
	if err != nil {
		return nil, finding.Errorf("", invalidDefinition, "The definition cannot be read as YAML or JSON: %s.", err)
	}
	if !root.Is(document.Object) {
		return nil, finding.Errorf("", invalidDefinition, "The definition must be an object with keys such as name and model, but it is %s. "+
			"Give the file's content, as in file(\"agent.yaml\"), not its path.", root.Kind)
	}
	if root.Get("agentConfig") != nil || root.Get("rawConfig") != nil || root.Get("skillRef") != nil {
		if root, framework, err = unwrapRequest(root, framework); err != nil {
			return nil, err
		}
	}
	if framework != "" && !slices.Contains(Frameworks, framework) {
		return nil, UnknownFramework(framework)
	}
	return checked(root, framework, nil)
}

// UnknownFramework is the error for a name that is not among the Frameworks.
func UnknownFramework(name string) error {
	return finding.Errorf("", invalidDefinition, "The framework %q is not one of %s. For a native agent, name none.", name, strings.Join(Frameworks, ", "))
}

// FromConfig takes a native config that was built elsewhere, with the names that its paths have there.
func FromConfig(config *document.Value, rename func(document.Path) string) (*Definition, error) {
	return checked(config, "", rename)
}

func unwrapRequest(request *document.Value, given string) (config *document.Value, framework string, err error) {
	framework = request.Get("framework").Str()
	if given != "" && framework != "" && given != framework {
		return nil, "", finding.Errorf("", invalidDefinition, "The definition is for the framework %q, but framework is set to %q.", framework, given)
	}
	configKey := "agentConfig"
	if framework == "" {
		framework = given
	}
	if framework != "" {
		configKey = "rawConfig"
	}
	const forms = "A request body has agentConfig, or framework and rawConfig."
	for _, m := range request.Without(runKeys...).Without("framework", configKey).Members {
		if !m.Value.IsEmpty() {
			return nil, "", finding.Errorf("", invalidDefinition, "The key %q (line %d) cannot be deployed here. %s", m.Key, m.Value.Line, forms)
		}
	}
	if !request.Get(configKey).Is(document.Object) {
		return nil, "", finding.Errorf("", invalidDefinition, "The key %s must hold an object. %s", configKey, forms)
	}
	return request.Get(configKey), framework, nil
}

// checked drops nulls, which would switch the server's defaults off (a guardrail whose position is null
// never runs), and refuses what the server would refuse without naming the key, or round off.
func checked(config *document.Value, framework string, rename func(document.Path) string) (*Definition, error) {
	d := &Definition{Framework: framework, config: config, rename: rename}
	var findings finding.List
	if framework == "" {
		d.root().eachDeep(func(n node) {
			n.Members = slices.DeleteFunc(n.Members, func(m document.Member) bool { return m.Value.Is(document.Null) })
			d.checkTypes(n, &findings)
		})
		if err := CheckName(d.Name()); err != nil {
			d.errorf(&findings, document.Path{}.Key("name"), "Invalid agent name", "%s.", err)
		}
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	d.normal = normalForm(config, framework)
	return d, nil
}

// trusted wraps a config that came from the server.
func trusted(config *document.Value, framework string) *Definition {
	return &Definition{Framework: framework, config: config, normal: normalForm(config, framework)}
}

func (d *Definition) checkTypes(n node, findings *finding.List) {
	for _, m := range n.Members {
		k := n.shape.keys[m.Key]
		if _, ok := coerce(m.Value, k.holds); !ok {
			d.errorf(findings, n.path.Key(m.Key), invalidDefinition, "this must be %s, not %s.", k.holds, sketch(m.Value))
		} else if k.shape != nil {
			for i, item := range m.Value.Items {
				if !item.Is(document.Object) {
					d.errorf(findings, n.path.Key(m.Key).Index(i), invalidDefinition, "this must be an object, not %s.", sketch(item))
				}
			}
		}
	}
}

// CheckName refuses the names that the server would save and then be unable to read or delete.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("an agent needs a name")
	case strings.ContainsAny(name, `/\`), strings.ContainsFunc(name, unicode.IsControl), name == ".", name == "..":
		return fmt.Errorf("the server could not read or delete an agent named %q; use letters, digits, _ and -", name)
	case name == "list", name == "executions":
		return fmt.Errorf("%q is also a route of the server, so no client could read the agent; choose another name", name)
	case name != strings.TrimSpace(name):
		return fmt.Errorf("%q starts or ends with white space; remove it", name)
	}
	return nil
}

// Name is the name in the config. A framework may derive another, which Deployer.Check reports.
func (d *Definition) Name() string {
	name, _ := coerce(d.config.Get("name"), text)
	return name.Str()
}

// Externals names the agents that a native definition calls, at any depth, without deploying them.
func (d *Definition) Externals() (names []string) {
	if d.Framework != "" {
		return nil
	}
	d.root().eachDeep(func(n node) {
		if external, _ := coerce(n.Get("external"), boolean); n.shape == agentShape && external.IsTrue() {
			name, _ := coerce(n.Get("name"), text)
			names = append(names, name.Str())
		}
	})
	return names
}

// Fingerprint changes only when the definition's meaning does.
func (d *Definition) Fingerprint() string {
	return request(d.normal, d.Framework).Hash()
}

// Config is what a user would write, beside the Framework. A native one lacks its defaults and empty
// values. The caller must not change it.
func (d *Definition) Config() *document.Value {
	if d.Framework == "" {
		return d.normal
	}
	return d.config
}

// File is the definition as one document that Parse reads back: a bare config if it is native, or else
// a request body.
func (d *Definition) File() *document.Value {
	if d.Framework == "" {
		return d.normal
	}
	return request(d.config, d.Framework)
}

func (d *Definition) body() []byte { return request(d.config, d.Framework).JSON() }

func request(config *document.Value, framework string) *document.Value {
	if framework == "" {
		return document.NewObject(document.Member{Key: "agentConfig", Value: config})
	}
	return document.NewObject(
		document.Member{Key: "framework", Value: document.NewString(framework)},
		document.Member{Key: "rawConfig", Value: config})
}

func (d *Definition) root() node { return node{d.config, nil, agentShape} }
