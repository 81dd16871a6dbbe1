package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-agentplane/internal/conductor"
	"terraform-provider-agentplane/internal/document"
	"terraform-provider-agentplane/internal/finding"
)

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
		o.Drift = append(o.Drift, describeRefusal(refusal[0].Detail))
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

func describeRefusal(reason string) string {
	return "the stored definition does not compile: " + clip(withoutSecrets(reason))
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
		return []string{describeRefusal(reason)}, nil
	} else if err != nil {
		return nil, err
	}
	var lines []string
	for _, change := range document.Diff(compiled.tasks(), tasks) {
		lines = append(lines, "the compiled workflow was edited at "+change.Path.String())
	}
	return shortened(slices.Compact(lines)), nil
}
