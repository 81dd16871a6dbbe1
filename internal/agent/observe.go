package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

// Observation is how an agent stands on the server.
type Observation struct {
	// Gone means that the server has proved that no agent has the name.
	Gone bool
	// Record replaces the one that was given.
	Record Record
	// Live is the server's definition, with its headers unmasked. It is nil if nothing was touched.
	Live *Definition
	// Drift has one line for each thing that an update would put right.
	Drift    []string
	Warnings finding.List

	previous Record
}

// Observe looks at a deployed agent and its inline children. Unless one of them was edited, it makes at
// most one read of each and sends only GETs. Follow it with Compare.
func (d *Deployer) Observe(ctx context.Context, record Record) (Observation, error) {
	look := &look{deployer: d, newest: map[string]*stored{}}
	if record.settled() {
		refreshed, untouched, err := look.quick(ctx, record)
		if untouched || err != nil {
			return Observation{Record: refreshed}, err
		}
	}
	return look.thorough(ctx, record)
}

// Import is Observe for an agent that we have no record of.
func (d *Deployer) Import(ctx context.Context, name string) (Observation, error) {
	if err := CheckName(name); err != nil {
		return Observation{}, err
	}
	look := &look{deployer: d, newest: map[string]*stored{}}
	current, err := look.read(ctx, name)
	switch {
	case err != nil:
		return Observation{}, err
	case current != nil && current.version == deployedVersion && (current.isChild() || !current.isAgent()):
		return Observation{}, finding.Errorf("", "Not an agent of its own", "On the server %q is %s, which this provider does not manage by itself.", name, current.kind())
	}
	return look.thorough(ctx, Record{Name: name})
}

// Changed reports that the server's definition means something else than when it was last recorded.
func (o *Observation) Changed() bool {
	name := o.previous.Name
	return o.Live != nil && o.previous.Fingerprint != "" && meaning(o.Live) != o.previous.Workflows[name].Meaning
}

// Compare adds to the drift how a changed agent differs from the definition that state holds. While it
// does, the record goes on describing what was deployed.
func (o *Observation) Compare(held *Definition) {
	if !o.Changed() {
		return
	}
	lines := Differences(held, o.Live)
	if len(lines) == 0 {
		return
	}
	o.Drift = append(lines, o.Drift...)
	found := o.Record
	o.Record = o.previous
	o.Record.Workflows = map[string]Seen{}
	for name, seen := range o.previous.Workflows {
		o.Record.Workflows[name] = Seen{Meaning: seen.Meaning, Hiding: found.Workflows[name].Hiding}
	}
}

// look is one observation, in which no workflow is read twice.
type look struct {
	deployer *Deployer
	newest   map[string]*stored
}

func (l *look) read(ctx context.Context, name string) (*stored, error) {
	if current, done := l.newest[name]; done {
		return current, nil
	}
	current, err := l.deployer.read(ctx, name, conductor.Newest)
	if err == nil {
		l.newest[name] = current
	}
	return current, err
}

// quick reports whether every workflow is as it was, apart from a redeploy that changed nothing.
func (l *look) quick(ctx context.Context, record Record) (refreshed Record, untouched bool, err error) {
	refreshed = record
	refreshed.Workflows = maps.Clone(record.Workflows)
	for name, seen := range record.Workflows {
		summary, listed, err := l.deployer.client.ListedAgent(ctx, name)
		if err != nil {
			return record, false, err
		}
		if listed && digest(summary.Checksum) == seen.Checksum {
			continue
		}
		current, err := l.read(ctx, name)
		if current == nil || digest(current.checksum) != seen.Checksum && current.content() != seen.Content {
			return record, false, err
		}
		seen.Checksum = digest(current.checksum)
		refreshed.Workflows[name] = seen
	}
	return refreshed, true, nil
}

func (l *look) thorough(ctx context.Context, previous Record) (Observation, error) {
	name := previous.Name
	versions, err := l.versions(ctx, name)
	current := newestAgent(versions)
	if err != nil || current == nil {
		return Observation{Gone: err == nil}, err
	}
	o := Observation{Live: current.definition(), previous: previous}
	plan, err := l.expect(ctx, &o)
	if err != nil {
		return o, err
	}
	o.Record = plan.Record
	if previous.Fingerprint != "" && !o.Changed() {
		o.Record.Fingerprint = previous.Fingerprint
	}
	for _, workflow := range append([]string{name}, o.Record.childNames()...) {
		if err := l.audit(ctx, &o, workflow, plan.expected[workflow]); err != nil {
			return o, err
		}
	}
	return o, nil
}

func (l *look) versions(ctx context.Context, name string) ([]*stored, error) {
	newest, err := l.read(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.deployer.versions(ctx, name, newest)
}

// expect compiles the live definition, to learn which tasks, children and workers go with it. If that
// cannot be done, the previous record has to serve.
func (l *look) expect(ctx context.Context, o *Observation) (*Plan, error) {
	name := o.previous.Name
	plan, err := (&compilation{deployer: l.deployer, source: o.Live}).run(ctx)
	refusal, refused := errors.AsType[finding.List](err)
	switch {
	case err == nil && plan.Record.Name == name:
		plan.Record.Workflows[name] = Seen{Meaning: meaning(o.Live)}
		return plan, nil
	case err == nil:
		o.Drift = append(o.Drift, "the stored definition now compiles under the name "+quote(plan.Record.Name))
	case refused:
		o.Drift = append(o.Drift, "the stored definition does not compile: "+clip(refusal[0].Detail))
	case errors.Is(err, ErrForbidden):
		o.Warnings.Warnf("", "Compiled tasks were not checked", "The agent %q was written outside Terraform. Its definition was compared, "+
			"but these credentials may not call /agent/compile, which is needed to check its compiled tasks.", name)
	default:
		return nil, err
	}
	record := Record{Name: name, Fingerprint: o.Live.Fingerprint(), Workers: o.previous.Workers, Workflows: map[string]Seen{}}
	for child, childMeaning := range o.previous.Children() {
		record.Workflows[child] = Seen{Meaning: childMeaning}
	}
	record.Workflows[name] = Seen{Meaning: meaning(o.Live)}
	return &Plan{Record: record}, nil
}

// audit notes the drift of the agent or of one child, and records its checksum if there is none.
func (l *look) audit(ctx context.Context, o *Observation, name string, expected expectation) error {
	versions, err := l.versions(ctx, name)
	if err != nil {
		return err
	}
	seen, current, isChild := o.Record.Workflows[name], newestAgent(versions), name != o.Record.Name
	var drift []string
	for _, version := range versions {
		if version.version > deployedVersion {
			seen.Hiding = append(seen.Hiding, version.version)
			drift = append(drift, describeHiding(version))
		}
	}
	switch {
	case len(versions) == 0:
		drift = append(drift, "it was deleted")
	case current == nil:
		drift = append(drift, "a plain workflow has taken its name")
	case isChild && meaning(current.native()) != seen.Meaning:
		drift = append(drift, describeChild(expected.definition, current)...)
	case !isChild && current.isChild():
		drift = append(drift, "another agent's inline child was deployed over it")
	case expected.definition != nil:
		lines, err := l.editedTasks(ctx, current, expected)
		if err != nil {
			return err
		}
		if drift = append(drift, lines...); len(drift) == 0 {
			seen = current.seenAs(seen.Meaning)
		}
	}
	o.Record.Workflows[name] = seen
	for _, line := range drift {
		if isChild {
			line = fmt.Sprintf("inline child %s: %s", quote(name), line)
		}
		o.Drift = append(o.Drift, line)
	}
	return nil
}

func describeHiding(version *stored) string {
	if version.isAgent() {
		return fmt.Sprintf("version %d hides the deployed version 1, and apply will delete version %[1]d", version.version)
	}
	return fmt.Sprintf("version %d, a plain workflow, hides the deployed version 1; delete it or rename the agent", version.version)
}

func describeChild(expected *Definition, current *stored) []string {
	lines := []string{"its definition was edited"}
	if expected != nil {
		lines = Differences(expected, current.native())
	}
	if !current.isChild() {
		lines = append(lines, "it was deployed as an agent of its own, which apply will replace")
	}
	return lines
}

// editedTasks names where the stored tasks are not what their own definition compiles to. It shows no
// values, since scripts there hold the tools' headers.
func (l *look) editedTasks(ctx context.Context, current *stored, expected expectation) ([]string, error) {
	tasks := current.tasks()
	if tasks.Hash() == expected.tasks {
		return nil, nil
	}
	// Compiled tasks depend on key order and on the names that deploy fills in, so start from the stored bytes.
	_, compiled, err := l.deployer.compile(ctx, current.native())
	if reason, refused := conductor.Refusal(err); refused {
		return []string{"the stored definition does not compile: " + clip(reason)}, nil
	} else if err != nil {
		return nil, err
	}
	var lines []string
	for _, change := range document.Diff(compiled.tasks(), tasks) {
		lines = append(lines, "the compiled workflow was edited at "+change.Path.String())
	}
	return shortened(slices.Compact(lines)), nil
}
