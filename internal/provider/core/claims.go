package core

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-agentplane/internal/finding"
)

// Kind is a namespace on the server.
type Kind string

// The namespaces. Inline children share the agents'.
const (
	Agent    Kind = "agent"
	Schedule Kind = "schedule"
)

// ReplaceAdvice ends the error for a taken name, since a create cannot see that it is half of a replacement.
const ReplaceAdvice = "If this replaces a resource of the same name, turn create_before_destroy off, here and in what depends on it."

// Intent is what one resource's plan means for the names of one kind.
type Intent struct {
	Kind Kind
	// Had and Wants are the names that it owns before and after; what only Had holds is destroyed.
	// Leave out a name that is not known yet.
	Had, Wants []string
	// Children maps the inline children that it deploys to their fingerprints. Parents may share
	// a child if they agree on it.
	Children map[string]string
}

// Claims finds the resources of one plan that would fight over a name. Terraform runs them in any
// order, so a destroy can land after the create and leave state naming an object that is gone.
type Claims struct {
	mu     sync.Mutex
	uses   map[claimKey]use
	marker []byte
}

type claimKey struct {
	kind Kind
	name string
}

type use struct {
	destroyed bool
	// child is the fingerprint of an inline child, and empty for an object with one owner.
	child string
}

// Record notes one resource's intent, and returns its conflicts with those noted before.
func (c *Claims) Record(intent Intent) finding.List {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.uses == nil {
		c.uses = map[claimKey]use{}
	}
	uses := map[string]use{}
	for _, name := range intent.Had {
		uses[name] = use{destroyed: true}
	}
	for _, name := range intent.Wants {
		uses[name] = use{}
	}
	for name, fingerprint := range intent.Children {
		uses[name] = use{child: fingerprint}
	}
	var conflicts finding.List
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		key := claimKey{intent.Kind, name}
		if earlier, ok := c.uses[key]; ok {
			key.compare(earlier, uses[name], &conflicts)
		} else {
			c.uses[key] = uses[name]
		}
	}
	return conflicts
}

func (k claimKey) compare(a, b use, conflicts *finding.List) {
	switch {
	case a == b && (a.destroyed || a.child != ""):
	case a.destroyed || b.destroyed:
		var advice string
		if k.kind == Schedule {
			advice = " If it is a stray of an agentplane_schedules_exclusive, add it to schedule_names."
		}
		conflicts.Errorf("", "One resource destroys what another deploys",
			"This plan both destroys and deploys the %s %q, and could leave it deleted. If the resource changed its address, add a "+
				"moved block. Otherwise let go of the old one with a removed block that has destroy = false (in a fleet, with "+
				"release), and import or adopt it in its new place; or destroy it in an apply of its own.%s", k.kind, k.name, advice)
	case a.child != "" && b.child != "":
		conflicts.Errorf("", "Parents disagree on a shared child",
			"Two agents define the inline child %q differently, and the server keeps one definition per name. "+
				"Make the two equal, or rename one.", k.name)
	default:
		conflicts.Errorf("", "Two resources claim one name",
			"The %s %q is defined twice in this configuration, and each would overwrite the other. Rename or remove one.", k.kind, k.name)
	}
}

// Marker is a JSON value that no other plan has.
func (c *Claims) Marker() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.marker == nil {
		c.marker = []byte(strconv.Quote(rand.Text()))
	}
	return c.marker
}

// RecordPlan records a resource's intent from its plan. Terraform plans a replacement twice and
// hands the first call's private state to the second, which a marker there tells from a rival.
func (c *Claims) RecordPlan(ctx context.Context, private Private, intent Intent, diags *diag.Diagnostics) {
	const markerKey = "planned_in"
	marker, problems := private.GetKey(ctx, markerKey)
	if diags.Append(problems...); bytes.Equal(marker, c.Marker()) {
		return
	}
	diags.Append(private.SetKey(ctx, markerKey, c.Marker())...)
	Report(diags, c.Record(intent), path.Root)
}
