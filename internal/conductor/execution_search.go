package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/transport"
)

const (
	agentClassifier = "agent"
	// maxNameListBytes keeps a query well under the 8 kB that the server allows for a request's head.
	maxNameListBytes = 3000
)

// ExecutionSummary is a row of the execution search, without the run's input and output.
type ExecutionSummary struct {
	ID            string    `json:"workflowId"`
	Name          string    `json:"workflowType"`
	ParentID      string    `json:"parentWorkflowId"`
	Classifier    string    `json:"classifier"`
	CorrelationID string    `json:"correlationId"`
	Status        string    `json:"status"`
	HasReason     isSet     `json:"reasonForIncompletion"`
	StartTime     time.Time `json:"startTime"`
	EndTime       time.Time `json:"endTime"`
}

// isSet notes that a text is there, without keeping it.
type isSet bool

func (s *isSet) UnmarshalJSON(data []byte) error {
	*s = string(data) != "null" && string(data) != `""`
	return nil
}

// RunSearch selects top-level runs of agents. Zero fields select all.
type RunSearch struct {
	Agents []string
	Status string
	// Since is inclusive and Until exclusive.
	Since, Until time.Time
	// Enough lets the search stop after so many matches, if the server's count of the rest can be trusted.
	Enough int
	// Keep is a further test, for what the server cannot filter by.
	Keep func(ExecutionSummary) bool
}

func (s RunSearch) matches(row ExecutionSummary) bool {
	return row.ParentID == "" && (row.Classifier == "" || row.Classifier == agentClassifier) &&
		(s.Agents == nil || slices.Contains(s.Agents, row.Name)) &&
		(s.Status == "" || row.Status == s.Status) &&
		!row.StartTime.Before(s.Since) && (s.Until.IsZero() || row.StartTime.Before(s.Until)) &&
		(s.Keep == nil || s.Keep(row))
}

// SearchRuns returns matches newest first, and how many there are in all. After ErrSearchCut, both
// cover what was read.
func (c *Client) SearchRuns(ctx context.Context, search RunSearch) (runs []ExecutionSummary, total int, err error) {
	_, exact := nameClause(search.Agents)
	exact = exact && search.Keep == nil && search.Enough > 0
	seen := map[string]bool{}
	// An index such as Elasticsearch refuses deep pages, so a search that is cut goes on from its oldest row.
	for rest := search; ; exact = false {
		before := len(seen)
		pages := pager[ExecutionSummary]{client: c, request: runSearchRequest(rest.query()), id: func(row ExecutionSummary) string { return row.ID }}
		total, err = pages.each(ctx, func(row ExecutionSummary) {
			if seen[row.ID] {
				return
			}
			seen[row.ID] = true
			if next := row.StartTime.Add(time.Millisecond); rest.Until.IsZero() || next.Before(rest.Until) {
				rest.Until = next
			}
			if search.matches(row) {
				runs = append(runs, row)
			} else {
				exact = false
			}
		}, func() bool { return exact && len(runs) >= search.Enough })
		if !errors.Is(err, ErrSearchCut) || len(seen) == before || len(seen) >= maxSearchRows {
			break
		}
	}
	slices.SortStableFunc(runs, func(a, b ExecutionSummary) int { return b.StartTime.Compare(a.StartTime) })
	if !exact || total < len(runs) {
		total = len(runs)
	}
	return runs, total, err
}

func (s RunSearch) query() string {
	clauses, _ := nameClause(s.Agents)
	clauses = append(clauses, `parentWorkflowId=""`)
	if s.Status != "" {
		clauses = append(clauses, "status="+s.Status)
	}
	// The server knows only > and <, on whole milliseconds.
	if s.Since.UnixMilli() > 0 {
		clauses = append(clauses, fmt.Sprintf("startTime>%d", ceilMilli(s.Since)-1))
	}
	if !s.Until.IsZero() {
		clauses = append(clauses, fmt.Sprintf("startTime<%d", max(ceilMilli(s.Until), 0)))
	}
	return strings.Join(clauses, " AND ")
}

func runSearchRequest(query string) transport.Request {
	request := get("agent", "executions", "search")
	request.Query = url.Values{"query": {query}, "classifier": {agentClassifier}, "sort": {"startTime:DESC|workflowId:DESC"}}
	return request
}

// SearchIsOn tells a server with no runs from one that keeps no index, since both find nothing.
// Only a real index refuses a query that makes no sense.
func (c *Client) SearchIsOn(ctx context.Context) (bool, error) {
	var reply struct {
		Results []json.RawMessage `json:"results"`
	}
	request := runSearchRequest("")
	request.Query.Set("size", "1")
	if err := c.send(ctx, request, transport.JSON(&reply)); err != nil || len(reply.Results) > 0 {
		return err == nil, err
	}
	request.Query.Set("query", "terraform-checks-that-search-is-on")
	err := c.send(ctx, request, transport.Discard)
	if status, ok := errors.AsType[*transport.StatusError](err); ok &&
		(status.Status == http.StatusBadRequest || status.Status == http.StatusInternalServerError) {
		return true, nil
	}
	return false, err
}

// SearchTasks passes on each model call and each start of a child that the named workflows made
// between two times, and possibly others. It keeps no more than one page, without its conversations.
func (c *Client) SearchTasks(ctx context.Context, workflows []string, from, to time.Time, visit func(Task)) error {
	clauses, _ := nameClause(workflows)
	// The index keeps the start time that a task had when first seen, which can be zero.
	clauses = append(clauses, "taskType IN ("+modelCallTask+","+childTask+")",
		fmt.Sprintf("updateTime>%d", from.UnixMilli()), fmt.Sprintf("startTime<%d", to.UnixMilli()))
	request := get("tasks", "search-v2")
	request.Query = url.Values{"query": {strings.Join(clauses, " AND ")}, "sort": {"startTime:ASC|taskId:ASC"}}
	pages := pager[Task]{client: c, request: request, id: func(task Task) string { return task.ID }}
	_, err := pages.each(ctx, visit, func() bool { return false })
	return err
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

// nameClause narrows a search to the names, if it can. The query language has no escapes, so a name
// with a comma, quote or * is never sent: the caller filters the rows instead.
func nameClause(names []string) (clause []string, exact bool) {
	list := strings.Join(names, ",")
	if len(list) > maxNameListBytes || slices.ContainsFunc(names, func(name string) bool { return !plainName.MatchString(name) }) {
		return nil, false
	}
	if len(names) == 0 {
		return nil, true
	}
	return []string{"workflowType IN (" + list + ")"}, true
}

func ceilMilli(t time.Time) int64 {
	return t.Add(time.Millisecond - 1).UnixMilli()
}
