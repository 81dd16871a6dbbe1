package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
)

// ErrForbidden marks a check that the credentials may not make. A plan can leave it to apply.
var ErrForbidden = errors.New("the credentials may not compile agents")

// Plan is a definition that the server has accepted.
type Plan struct {
	// Record is what a deploy will leave, less the checksums.
	Record Record
	// Warnings are those that Lint cannot have without the server: about a framework's raw config.
	Warnings   finding.List
	definition *Definition
	// expected has the server's form of the agent and of each inline child, by name.
	expected map[string]expectation
	written  func()
}

// Telling returns a plan whose deploy calls written once it has succeeded, before it reads the agent back.
func (p Plan) Telling(written func()) *Plan {
	p.written = written
	return &p
}

type expectation struct {
	definition *Definition
	tasks      string
}

// Check compiles and validates the agent and its inline children on the server, which writes nothing.
// What is wrong with the definition comes back as a finding.List.
func (d *Deployer) Check(ctx context.Context, definition *Definition) (*Plan, error) {
	key := sha256.Sum256(definition.body())
	if cached, ok := d.plans.Load(key); ok {
		plan, _ := cached.(*Plan)
		return plan, nil
	}
	c := &compilation{deployer: d, source: definition, strict: true}
	definition.checkMasks(&c.findings)
	plan, err := c.run(ctx)
	if err == nil {
		d.plans.Store(key, plan)
	}
	return plan, err
}

// compilation is one pass over an agent and its inline children.
type compilation struct {
	deployer *Deployer
	source   *Definition
	// strict adds the checks that matter only before a deploy.
	strict             bool
	findings, warnings finding.List

	name     string
	workers  map[string]bool
	expected map[string]expectation
}

// part is the agent or one inline child, and where the source has it. Below a framework's raw config
// there is no such path, and at stays that of the raw config.
type part struct {
	*Definition
	at       document.Path
	inSource bool
}

func (c *compilation) run(ctx context.Context) (*Plan, error) {
	c.deployer.HideHeaders(func() (*Definition, error) { return c.source, nil })
	c.workers, c.expected = map[string]bool{}, map[string]expectation{}
	if err := c.add(ctx, part{Definition: c.source, inSource: true}); conductor.IsForbidden(err) {
		return nil, errors.Join(ErrForbidden, err)
	} else if err != nil {
		return nil, err
	}
	if err := c.findings.Err(); err != nil {
		return nil, err
	}
	record := Record{
		Name: c.name, Fingerprint: c.source.Fingerprint(),
		Workers: slices.Sorted(maps.Keys(c.workers)), Workflows: map[string]Seen{},
	}
	for name, e := range c.expected {
		record.Workflows[name] = Seen{Meaning: meaning(e.definition)}
	}
	return &Plan{Record: record, Warnings: c.warnings, definition: c.source, expected: c.expected, written: func() {}}, nil
}

// answer is what the server says of a part. A refusal by validation comes with a workflow.
type answer struct {
	workflow *stored
	workers  []string
	refused  bool
	reason   string
}

// add asks about siblings together, and takes the answers in their order.
func (c *compilation) add(ctx context.Context, parts ...part) error {
	answers, err := parallel.Map(ctx, parts, c.ask)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = c.add(ctx, c.take(ctx, parts[i], answers[i])...)
	}
	return err
}

func (c *compilation) ask(ctx context.Context, p part) (answer, error) {
	compiled, workflow, err := c.deployer.compile(ctx, p.Definition)
	if err == nil && c.strict {
		err = c.deployer.client.ValidateWorkflow(ctx, compiled.Workflow)
	}
	a := answer{workflow: workflow, workers: compiled.RequiredWorkers}
	if a.reason, a.refused = conductor.Refusal(err); a.refused {
		return a, nil
	}
	return a, err
}

// take returns the part's inline children, unless it was refused or has been taken before.
func (c *compilation) take(ctx context.Context, p part, a answer) (children []part) {
	if c.strict && p.inSource && p.Framework == "" {
		var kept *document.Value
		if a.workflow != nil {
			kept = a.workflow.definition().config
		}
		c.source.checkKeys(node{p.config, p.at, agentShape}, kept, &c.findings)
		c.source.checkWorkerNames(node{p.config, p.at, agentShape}, &c.findings)
	}
	if a.refused {
		c.refuse(ctx, p, a.reason)
		return nil
	}
	if !c.claim(p, a.workflow) {
		return nil
	}
	native := a.workflow.native()
	if p.Framework != "" && p.inSource {
		c.warnings = append(c.warnings, lintTranslation(native)...)
	}
	c.addWorkers(a.workers, native)
	for _, child := range deployedChildren(native.root()) {
		next := part{Definition: trusted(child.Value, childFramework(child.Value)), at: p.at}
		if p.inSource && p.Framework == "" {
			next.at, next.inSource = slices.Concat(p.at, child.path), true
		}
		children = append(children, next)
	}
	return children
}

func (d *Deployer) compile(ctx context.Context, definition *Definition) (conductor.Compiled, *stored, error) {
	compiled, err := d.client.Compile(ctx, definition.body())
	if err != nil {
		return compiled, nil, err
	}
	workflow, err := parseStored(&conductor.Workflow{Name: definition.Name(), JSON: compiled.Workflow})
	return compiled, workflow, err
}

// claim notes the name that a part deploys under, and reports whether it is new to this agent.
func (c *compilation) claim(p part, workflow *stored) bool {
	name := workflow.name()
	// Compile makes up a name for a config without one, and deploy then refuses it.
	if p.Framework == "" {
		name = p.Name()
	}
	if err := CheckName(name); err != nil && c.strict {
		c.source.errorf(&c.findings, p.at, "Invalid agent name", "%s.", err)
		return false
	}
	// The server keeps a framework's raw config only for the agent itself.
	e := expectation{definition: workflow.native(), tasks: workflow.tasks().Hash()}
	if len(c.expected) == 0 {
		c.name, e.definition = name, workflow.definition()
	}
	earlier, repeated := c.expected[name]
	if !repeated {
		c.expected[name] = e
	} else if c.strict && (name == c.name || meaning(earlier.definition) != meaning(e.definition)) {
		c.source.errorf(&c.findings, p.at, "Two agents have one name",
			"the server keeps one definition per name, and this inline child would overwrite another %q of the same definition. Rename it.", name)
	}
	return !repeated
}

// addWorkers adds what the server's list leaves out: cli tools, and the tools of planners and fallbacks.
func (c *compilation) addWorkers(reported []string, native *Definition) {
	for _, worker := range reported {
		c.workers[worker] = true
	}
	native.root().each(func(n node) {
		if n.isWorkerTool() {
			c.workers[n.Get("name").Str()] = true
		}
	})
	delete(c.workers, "")
}

func (n node) isWorkerTool() bool {
	toolType := n.Get("toolType").Str()
	_, known := toolDefaults[toolType]
	return n.shape == toolShape && (!known || toolType == "worker" || toolType == "cli")
}

// checkWorkerNames refuses what compiles, and then fails the deploy after the agent has been written.
func (d *Definition) checkWorkerNames(agent node, findings *finding.List) {
	agent.each(func(n node) {
		if name, _ := coerce(n.Get("name"), text); n.isWorkerTool() && name.Str() == "" {
			d.errorf(findings, n.path.Key("name"), invalidDefinition, "a worker's tool needs a name, which is also that of its task.")
		}
	})
}
