package agent

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"terraform-provider-agentplane/internal/conductor"
)

// checksums follows the workflows' checksums, which move on every write. Each parent of a shared child writes it
// again, which must not cost every other parent a read at every refresh.
type checksums struct {
	// readBacks numbers the reads after our deploys. The last to begin has seen the last deploy.
	readBacks atomic.Int64
	mu        sync.Mutex
	confirmed map[string]confirmation
	// listed holds a func() string for each conductor.AgentSummary of a child that was read.
	listed sync.Map
}

type confirmation struct {
	Seen
	readBack int64
}

// confirm reads back the checksums of our own deploy. Where that fails, or someone was quicker, the
// deploy still stands and the next refresh looks closely.
func (d *Deployer) confirm(ctx context.Context, plan *Plan) *Record {
	record := plan.Record
	record.Workflows = maps.Clone(record.Workflows)
	readBack := d.checksums.readBacks.Add(1)
	newest, _ := d.readEach(ctx, record.names())
	for name, seen := range record.Workflows {
		current := newest[name]
		if current != nil && current.version == deployedVersion && current.isAgent() && meaning(current.definition()) == seen.Meaning {
			record.Workflows[name] = current.seenAs(seen.Meaning)
			d.checksums.note(name, confirmation{record.Workflows[name], readBack})
		}
	}
	return &record
}

func (c *checksums) note(name string, latest confirmation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if latest.readBack > c.confirmed[name].readBack {
		c.confirmed[name] = latest
	}
}

// Freshen gives a record the checksums of our own later deploys.
func (d *Deployer) Freshen(record Record) Record {
	d.checksums.mu.Lock()
	defer d.checksums.mu.Unlock()
	record.Workflows = maps.Clone(record.Workflows)
	for name, seen := range record.Workflows {
		if latest, ok := d.checksums.confirmed[name]; ok && latest.Content == seen.Content {
			seen.Checksum = latest.Checksum
			record.Workflows[name] = seen
		}
	}
	return record
}

// listedContent reads a listed child once for all its parents. It is "" if that read failed or found another
// checksum, and each parent then reads for itself.
func (d *Deployer) listedContent(ctx context.Context, child conductor.AgentSummary) string {
	entry, _ := d.checksums.listed.LoadOrStore(child, sync.OnceValue(func() string {
		if current, _ := d.read(ctx, child.Name, conductor.Newest); current != nil && current.checksum == child.Checksum {
			return current.content()
		}
		return ""
	}))
	content, _ := entry.(func() string)
	return content()
}
