package agent

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/parallel"
)

// deployedVersion is the only version that a deploy writes. Any higher one hides it.
const deployedVersion = 1

// stored is a workflow as the server keeps it, or as compile says that it would.
type stored struct {
	root     *document.Value
	version  int
	checksum string
}

func parseStored(workflow *conductor.Workflow) (*stored, error) {
	root, err := document.ParseJSON(workflow.JSON)
	if err != nil {
		return nil, fmt.Errorf("reading the server's definition of %q: %w", workflow.Name, err)
	}
	return &stored{root: root, version: workflow.Version, checksum: workflow.Checksum}, nil
}

// read returns nil for a proven absence.
func (d *Deployer) read(ctx context.Context, name string, version int) (*stored, error) {
	workflow, err := d.client.Workflow(ctx, name, version)
	if workflow == nil {
		return nil, err
	}
	return parseStored(workflow)
}

// readEach returns the newest version of each name that could be read.
func (d *Deployer) readEach(ctx context.Context, names []string) (map[string]*stored, error) {
	return parallel.Keyed(ctx, names, func(ctx context.Context, name string) (*stored, error) { return d.read(ctx, name, conductor.Newest) })
}

// versions returns every version of a name, lowest first, given its newest.
func (d *Deployer) versions(ctx context.Context, name string, newest *stored) ([]*stored, error) {
	if newest == nil {
		return nil, nil
	}
	var all []*stored
	if newest.version > deployedVersion {
		numbers, err := d.client.WorkflowVersions(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, number := range numbers {
			if number >= newest.version {
				break
			}
			older, err := d.read(ctx, name, number)
			if err != nil {
				return nil, err
			}
			if older != nil {
				all = append(all, older)
			}
		}
	}
	return append(all, newest), nil
}

func (d *Deployer) readVersions(ctx context.Context, name string) ([]*stored, error) {
	newest, err := d.read(ctx, name, conductor.Newest)
	if err != nil {
		return nil, err
	}
	return d.versions(ctx, name, newest)
}

// newestAgent passes over plain workflows, and returns nil if there is nothing else.
func newestAgent(versions []*stored) *stored {
	for _, version := range slices.Backward(versions) {
		if version.isAgent() {
			return version
		}
	}
	return nil
}

func (s *stored) name() string { return s.root.Get("name").Str() }

func (s *stored) isAgent() bool { return s.root.Get("metadata", "agentDef").Is(document.Object) }

// isChild reports an agent that was deployed only as another's inline tool.
func (s *stored) isChild() bool { return s.isAgent() && s.root.Get("metadata", "agent_sdk") == nil }

func (s *stored) kind() string {
	switch {
	case s.isChild():
		return "an inline child of another agent"
	case s.isAgent():
		return "an agent"
	}
	return "a plain workflow"
}

// definition is what was sent to deploy, as the server keeps it.
func (s *stored) definition() *Definition {
	return trusted(s.root.Get("metadata", "agentDef"), FrameworkOf(s.root.Get("metadata", "agent_sdk").Str()))
}

// FrameworkOf turns the server's type of an agent into a Definition's Framework.
func FrameworkOf(serverType string) string {
	if serverType == "conductor" {
		return ""
	}
	return serverType
}

// native is the definition as a native config, which is what a framework's raw config is turned into.
func (s *stored) native() *Definition {
	definition, translated := s.definition(), s.root.Get("metadata", "normalizedAgentDef")
	if definition.Framework == "" || !translated.Is(document.Object) {
		return definition
	}
	return trusted(translated, "")
}

// stamps are set by the server on a write, and change no behaviour.
var stamps = []string{"createTime", "updateTime", "createdBy", "updatedBy", "ownerApp", "ownerEmail"}

// content is the same after a redeploy that changed nothing.
func (s *stored) content() string { return digest(s.root.Without(stamps...).Hash()) }

// tasks is what runs, levelled so that a stored workflow equals the compiled one.
func (s *stored) tasks() *document.Value {
	tasks := s.root.Without(stamps...).Without("version")
	tasks.Set("metadata", tasks.Get("metadata").Without("agentDef", "normalizedAgentDef", "agent_sdk"))
	tasks = tasks.Clone()
	tasks.Walk(func(path document.Path, value *document.Value) {
		if len(path) > 0 && path.KeyFromEnd(0) != "workflowDefinition" || !value.Is(document.Object) {
			return
		}
		if value.Get("timeoutPolicy").IsEmpty() {
			value.Set("timeoutPolicy", document.NewString("ALERT_ONLY"))
		}
		// These describe the agent, before or after the server added its claude-code workers.
		if metadata := value.Get("metadata").Without("agent_capabilities"); metadata.Is(document.Object) {
			metadata.Set("agentDef", normalNested(metadata.Get("agentDef"), agentShape))
			value.Set("metadata", metadata)
		}
	})
	return tasks
}

// digest shortens a hash that is only ever compared with itself, since state size slows every plan.
func digest(hash string) string {
	const length = 24
	return hash[:min(length, len(hash))]
}
