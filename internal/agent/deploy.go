package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/finding"
	"terraform-provider-agentplane/internal/parallel"
	"terraform-provider-agentplane/internal/transport"
)

// cleanUpTime is how long the tidying after a failure may go on once the user has pressed Ctrl-C.
const cleanUpTime = 3 * time.Second

// NameTaken is the summary of the error for a name that something else holds.
const NameTaken = "The name is taken"

// ErrChildDiffers marks the refusal of a new inline child that another parent has with another definition.
// Nothing was written, and the write can succeed once that parent has made the same change.
var ErrChildDiffers = errors.New("the inline child differs")

// Result is the outcome of a write.
type Result struct {
	// Record is nil if the agent is as it was. It can come with an error: the write may then have
	// happened, and the record must be saved so that the next refresh finds out.
	Record   *Record
	Warnings finding.List
}

// Create deploys an agent whose name must be free. The advice says how to take over one that is there.
func (d *Deployer) Create(ctx context.Context, plan *Plan, advice string) (Result, error) {
	return d.write(ctx, plan, Record{}, func(versions []*stored) error {
		if len(versions) == 0 {
			return nil
		}
		holder := versions[len(versions)-1]
		if holder.isChild() {
			advice = "Choose another name, or take it out of every agent that has or calls it, and apply that first."
		} else if !holder.isAgent() {
			advice = "Choose another name."
		}
		return finding.Errorf("", NameTaken, "On the server %q is already %s, which a deploy would overwrite. %s", plan.Record.Name, holder.kind(), advice)
	})
}

// Update deploys over an agent of ours, and removes the versions that hid it and the children that it
// no longer has. The plan must be for the same name.
func (d *Deployer) Update(ctx context.Context, plan *Plan, previous Record) (Result, error) {
	return d.write(ctx, plan, previous, func(versions []*stored) error {
		return checkOurs(previous.Name, versions, previous.Workflows[previous.Name])
	})
}

func (d *Deployer) write(ctx context.Context, plan *Plan, previous Record, mayWrite func([]*stored) error) (Result, error) {
	record, unused, err := d.deploy(ctx, plan, previous, mayWrite)
	if err != nil {
		var cancel context.CancelFunc
		ctx, cancel = afterFailure(ctx)
		defer cancel()
	}
	return Result{Record: record, Warnings: d.Sweep(ctx, unused)}, err
}

// deploy also returns the children that may now have no parent.
func (d *Deployer) deploy(ctx context.Context, plan *Plan, previous Record, mayWrite func([]*stored) error) (_ *Record, _ []string, err error) {
	name, children, writes := plan.Record.Name, plan.Record.childNames(), plan.Record.names()
	meanings := plan.Record.Children()
	meanings[name] = ""
	release := d.locks.acquire(meanings)
	defer func() { release(err == nil) }()

	before, err := parallel.Keyed(ctx, writes, d.readVersions)
	if err != nil {
		return nil, nil, err
	}
	created := slices.DeleteFunc(slices.Clone(children), func(child string) bool { return len(before[child]) > 0 })
	unlessOrphan := d.excusingOrphans(ctx, before)
	if err := unlessOrphan(name, mayWrite(before[name])); err != nil {
		return nil, nil, err
	}
	had := slices.Concat(previous.childNames(), storedChildren(newestAgent(before[name])))
	for _, child := range children {
		if err := unlessOrphan(child, checkChild(plan, child, before[child], previous, slices.Contains(had, child))); err != nil {
			return nil, nil, err
		}
	}

	if err := d.client.Deploy(ctx, plan.definition.body(), writes); err != nil {
		if landed, possible := d.landed(ctx, plan, before[name], err); !landed {
			return uncertain(plan, previous, possible), created, err
		}
	}
	for _, workflow := range writes {
		if err := d.deleteHiding(ctx, workflow, before[workflow]); err != nil {
			return uncertain(plan, previous, true), nil, err
		}
	}
	plan.written()
	return d.confirm(ctx, plan), slices.DeleteFunc(had, func(child string) bool { return slices.Contains(children, child) }), nil
}

// checkOurs refuses to write over, or under, anything that appeared since the plan or is not an agent.
func checkOurs(name string, versions []*stored, seen Seen) error {
	for _, version := range versions {
		switch {
		case !version.isAgent():
			return finding.Errorf("", NameTaken, "On the server version %d of %q is a plain workflow, which this provider never overwrites "+
				"or deletes. Delete it yourself, or rename the agent.", version.version, name)
		case version.version > deployedVersion && !slices.Contains(seen.Hiding, version.version):
			return finding.Errorf("", "A newer version hides the agent", "Version %d of %q would hide this deploy, and the plan did not "+
				"show it. Plan again to have it removed.", version.version, name)
		}
	}
	return nil
}

// checkChild lets a parent change a child that it has, and share an equal one.
func checkChild(plan *Plan, name string, versions []*stored, previous Record, had bool) error {
	if had {
		return checkOurs(name, versions, previous.Workflows[name])
	}
	for _, holder := range versions {
		const refusal = "The inline child %q of %q would overwrite what has that name on the server: %s. " +
			"Rename the child, or have the tool refer to the existing one by its name."
		if !holder.isChild() || holder.version != deployedVersion {
			return finding.Errorf("", NameTaken, refusal, name, plan.Record.Name, holder.kind())
		}
		if meaning(holder.native()) != plan.Record.Workflows[name].Meaning {
			return errors.Join(ErrChildDiffers, finding.Errorf("", NameTaken, refusal+" If it is your own, change it in a parent "+
				"that already has it, and then apply again.", name, plan.Record.Name, holder.kind()+", with another definition"))
		}
	}
	return nil
}

// landed finds out whether a deploy that reported an error happened all the same, or may have.
func (d *Deployer) landed(ctx context.Context, plan *Plan, before []*stored, cause error) (landed, possible bool) {
	if errors.Is(cause, transport.ErrNotSent) {
		return false, false
	}
	ctx, cancel := afterFailure(ctx)
	defer cancel()
	reply, answered := errors.AsType[*transport.StatusError](cause)
	refused := answered && !reply.Transient()
	current, err := d.read(ctx, plan.Record.Name, deployedVersion)
	switch {
	case err != nil:
		return false, !refused
	case current == nil, len(before) > 0 && before[0].checksum == current.checksum:
		// A request that we gave up on can still be running.
		return false, !answered
	}
	matches := current.isAgent() && meaning(current.definition()) == plan.Record.Workflows[plan.Record.Name].Meaning
	return matches && !refused, matches
}

// uncertain is the record of a write that may have happened. Without checksums, the next refresh looks closely.
func uncertain(plan *Plan, previous Record, possible bool) *Record {
	switch {
	case !possible:
		return nil
	case previous.Name == "":
		return &plan.Record
	}
	record := previous
	record.Workflows = map[string]Seen{}
	for name, seen := range previous.Workflows {
		record.Workflows[name] = Seen{Meaning: seen.Meaning}
	}
	return &record
}

func (d *Deployer) deleteHiding(ctx context.Context, name string, versions []*stored) error {
	for _, version := range versions {
		if version.version > deployedVersion {
			if err := d.client.DeleteWorkflow(ctx, name, version.version); err != nil {
				return err
			}
		}
	}
	return nil
}

// afterFailure gives tidying up a little time beyond a cancellation.
func afterFailure(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() == nil {
		return ctx, func() {}
	}
	return context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
}
