package chidoriruns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
	"terraform-provider-agentplane/internal/parallel"
)

// List implements execution.Backend. A session whose agent the server did not record matches any
// agent: most such sessions are failures, which a filter must not hide.
func (b *Backend) List(ctx context.Context, query execution.Query) (execution.Listing, error) {
	if selectsNothing(query.Filter) {
		return execution.Listing{}, nil
	}
	sessions, err := b.client.Sessions(ctx)
	if err != nil {
		return execution.Listing{}, err
	}
	listing := execution.Listing{Gaps: listGaps(sessions, query.Window)}
	sessions = slices.DeleteFunc(sessions, func(s chidori.Session) bool {
		return !query.Window.Contains(s.CreatedAt) || query.Status != "" && statusOf(s) != query.Status
	})
	listing.Total = len(sessions)
	if query.Agents == nil {
		sessions = sessions[:min(len(sessions), query.Limit)]
	}
	summaries, err := parallel.Map(ctx, sessions, b.summary)
	if err != nil {
		return execution.Listing{}, err
	}
	if query.Agents != nil {
		summaries = slices.DeleteFunc(summaries, func(s execution.Summary) bool {
			_, selected := selectedAs(query.Filter, s.Agent)
			return s.Agent != "" && !selected
		})
		listing.Total = len(summaries)
	}
	listing.Executions = summaries[:min(len(summaries), query.Limit)]
	return listing, nil
}

func (b *Backend) summary(ctx context.Context, session chidori.Session) (execution.Summary, error) {
	if session.RunID == "" {
		return summarize(session, ""), nil
	}
	manifest, err := b.client.Manifest(ctx, session.ID)
	if errors.Is(err, chidori.ErrNoManifest) || errors.Is(err, chidori.ErrUnusableID) {
		err = nil
	}
	return summarize(session, manifest.Agent()), err
}

// listGaps says whether the window reaches past the sessions that the server lists, newest first.
func listGaps(listed []chidori.Session, window execution.Window) []string {
	// A longer list comes from a server that keeps its sessions in memory, and has no limit.
	if len(listed) != chidori.ListLimit {
		return nil
	}
	oldest := listed[len(listed)-1].CreatedAt
	if window.Since.After(oldest) {
		return nil
	}
	return []string{fmt.Sprintf("Chidori lists only its newest %d sessions, which go back to %s, and the window begins earlier.",
		chidori.ListLimit, oldest.UTC().Format(time.RFC3339))}
}

func selectsNothing(filter execution.Filter) bool {
	return filter.Agents != nil && len(filter.Agents) == 0
}

// selectedAs gives the name by which the filter selects an agent's file, which may leave out its .ts.
func selectedAs(filter execution.Filter, file string) (name string, selected bool) {
	for _, name := range filter.Agents {
		// The served file may have a name that no request could give.
		if named, _ := chidori.AgentFile(name); named == file {
			return name, true
		}
	}
	return file, filter.Agents == nil
}
