package agent

import (
	"context"
	"maps"

	"terraform-provider-agentplane/internal/conductor"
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
	look := d.newLook()
	if record.settled() {
		d.client.CountAgentRefresh(ctx)
		refreshed, untouched, err := look.quick(ctx, record)
		if untouched || err != nil {
			return Observation{Record: refreshed}, err
		}
	}
	return look.thorough(ctx, record)
}

// Changed reports that the server's definition means something else than when it was last recorded.
func (o *Observation) Changed() bool {
	name := o.previous.Name
	return o.Live != nil && o.previous.Fingerprint != "" && meaning(o.Live) != o.previous.Workflows[name].Meaning
}

// Compare adds to the drift how a changed agent differs from the definition that state holds. While it
// does, the record goes on describing what was deployed.
func (o *Observation) Compare(held *Definition) {
	if o.Changed() {
		o.NoteDifferences(Differences(held, o.Live))
	}
}

// NoteDifferences is Compare for a caller that has its own way to describe them.
func (o *Observation) NoteDifferences(lines []string) {
	if !o.Changed() || len(lines) == 0 {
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

func (d *Deployer) newLook() *look { return &look{deployer: d, newest: map[string]*stored{}} }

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
	var suspects []string
	for name, seen := range record.Workflows {
		summary, listed, err := l.deployer.client.ListedAgent(ctx, name)
		switch checksum := digest(summary.Checksum); {
		case err != nil:
			return record, false, err
		case listed && (checksum == seen.Checksum || name != record.Name && l.deployer.listedContent(ctx, summary) == seen.Content):
			seen.Checksum = checksum
			refreshed.Workflows[name] = seen
		default:
			suspects = append(suspects, name)
		}
	}
	if l.newest, err = l.deployer.readEach(ctx, suspects); err != nil {
		return record, false, err
	}
	for name, current := range l.newest {
		seen := record.Workflows[name]
		if current == nil || digest(current.checksum) != seen.Checksum && current.content() != seen.Content {
			return record, false, nil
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
	for _, workflow := range o.Record.names() {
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
