package conductor

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"terraform-provider-agentplane/internal/transport"
)

// Newest asks Workflow for the highest version, which is the one that runs.
const Newest = 0

// maxScanBytes leaves room for the definitions of some 50,000 agents, which are never held at once.
const maxScanBytes = 4 << 30

// Workflow is one stored version of a name: an agent, an inline child or a plain workflow.
type Workflow struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	// Checksum equals the one in the agent list.
	Checksum string `json:"-"`
	JSON     []byte `json:"-"`
}

// Workflow reads one version from the server. It returns nil only if the server proves it absent.
func (c *Client) Workflow(ctx context.Context, name string, version int) (*Workflow, error) {
	request := get("agent", "definitions", name)
	if version != Newest {
		request.Query = url.Values{"version": {strconv.Itoa(version)}}
	}
	var workflow Workflow
	err := c.send(ctx, request, func(reply transport.Reply) error {
		if err := transport.Bytes(&workflow.JSON)(reply); err != nil || len(workflow.JSON) == 0 {
			return err
		}
		if err := json.Unmarshal(workflow.JSON, &workflow); err != nil || workflow.Name == name {
			return err
		}
		return fmt.Errorf("it is not the definition of %q", name)
	})
	switch {
	case isNotFound(err, "Definition not found"):
		return nil, nil //nolint:nilnil // Absence is an answer.
	case err != nil:
		return nil, err
	case len(workflow.JSON) == 0:
		return nil, c.confirmAbsence(ctx, name, version)
	}
	workflow.Checksum = checksum(workflow.JSON)
	return &workflow, nil
}

// confirmAbsence tells the empty 200 that Orkes gives for a missing object from a proxy's.
func (c *Client) confirmAbsence(ctx context.Context, name string, version int) error {
	c.agents.expect(singleReads + 1)
	agent, listed, err := c.ListedAgent(ctx, name)
	if listed && (version == Newest || version == agent.Version) {
		return fmt.Errorf("%s lists the agent %q but sent an empty reply for its definition. Check any proxy before the server", c.http.URL(), name)
	}
	return err
}

// escapedPair also matches an escaped backslash, so that text which spells out an escape is passed over.
var escapedPair = regexp.MustCompile(`\\\\|\\uD[89AB]\w\w\\uD[C-F]\w\w`)

// checksum repeats the server's. It hashes emoji and the like as UTF-8, but sends them as escapes.
func checksum(body []byte) string {
	sum := sha256.Sum256(escapedPair.ReplaceAllFunc(body, func(escape []byte) []byte {
		if string(escape) == `\\` {
			return escape
		}
		character, _ := jsontext.AppendUnquote(nil, `"`+string(escape)+`"`)
		return character
	}))
	return hex.EncodeToString(sum[:])
}

// WorkflowVersions lists the stored versions of a name, lowest first.
func (c *Client) WorkflowVersions(ctx context.Context, name string) ([]int, error) {
	var rows []Workflow
	if err := c.send(ctx, get("metadata", "workflow", name, "versions"), transport.JSON(&rows)); err != nil {
		return nil, err
	}
	versions := make([]int, len(rows))
	for i, row := range rows {
		versions[i] = row.Version
	}
	slices.Sort(versions)
	return versions, nil
}

// EachWorkflow streams every version of every workflow. After a broken reply it starts again.
func (c *Client) EachWorkflow(ctx context.Context, visit func(definition []byte) error) error {
	request := get("metadata", "workflow")
	request.MaxBytes = maxScanBytes
	return c.send(ctx, request, func(reply transport.Reply) error { return eachDefinition(reply.Body, maxRowBytes, visit) })
}

// eachDefinition reads a JSON list, and gives up on an element of more than limit bytes.
func eachDefinition(body io.Reader, limit int64, visit func(definition []byte) error) error {
	budget := &io.LimitedReader{R: body, N: limit}
	decoder := jsontext.NewDecoder(budget, jsontext.AllowInvalidUTF8(true))
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '[' {
		return errors.Join(errors.New("it is not a list of workflows"), err)
	}
	for decoder.PeekKind() != ']' {
		definition, err := decoder.ReadValue()
		if err != nil && budget.N == 0 {
			return errRowTooLarge
		} else if err != nil {
			return err
		}
		budget.N = limit
		if err := visit(definition); err != nil {
			return err
		}
	}
	return nil
}

// DeleteWorkflow removes one version, agent or not. One that is already gone is fine.
func (c *Client) DeleteWorkflow(ctx context.Context, name string, version int) error {
	c.agents.forget(name)
	err := c.send(ctx, transport.Request{
		Method: http.MethodDelete, Path: []string{"agent", name},
		Query: url.Values{"version": {strconv.Itoa(version)}}, Idempotent: true,
	}, transport.Discard)
	// The status is 500 on SQLite and 404 on PostgreSQL.
	if reply, ok := errors.AsType[*transport.StatusError](err); ok && reply.Says("No such workflow definition") {
		return nil
	}
	return err
}
