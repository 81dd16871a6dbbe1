package chidori

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"terraform-provider-agentplane/internal/transport"
)

// ErrNoSession is Chidori's own word that it has no such session. A bare 404 is not one.
var ErrNoSession = errors.New("the server has no such session")

// ErrNoAgent means that the server has no agent file of the name that a request gave.
var ErrNoAgent = errors.New("the server has no such agent")

// ErrUnusableID marks an id that no request can name.
var ErrUnusableID = errors.New("cannot be used as a session id")

// ErrNoManifest means that the session exists, but the server has no snapshot manifest for it.
var ErrNoManifest = errors.New("has no snapshot manifest")

// CheckID refuses the ids that would lead to another route, escaped or not.
func CheckID(id string) error {
	switch strings.TrimSpace(id) {
	case "", ".", "..", "stream":
		return fmt.Errorf("%q %w", id, ErrUnusableID)
	}
	return nil
}

// aboutSession names the session in ErrNoSession.
func aboutSession(id string, err error) error {
	if errors.Is(err, ErrNoSession) {
		return fmt.Errorf("%w: %q. Check the id, which is the session's and not its run_id. "+
			"A session that is not streamed appears only once it first pauses or ends", err, id)
	}
	return err
}

// isBusy reports the 503 that the server sends, before anything has run, when it has no free slot.
func isBusy(status *transport.StatusError) bool {
	var reply struct {
		AcquireTimeout *int64 `json:"acquire_timeout_ms"`
	}
	return status.Status == http.StatusServiceUnavailable && json.Unmarshal(status.Body, &reply) == nil && reply.AcquireTimeout != nil
}

// MayHaveRun reports whether a POST that failed can still have reached the agent.
func MayHaveRun(err error) bool {
	if status, ok := errors.AsType[*transport.StatusError](err); ok {
		return status.Status >= http.StatusInternalServerError && !isBusy(status)
	}
	_, lost := errors.AsType[*transport.ConnectionError](err)
	_, unreadable := errors.AsType[*transport.ReplyError](err)
	return lost || unreadable
}

var (
	// The arguments are compact JSON, so they end with the line.
	quotedArguments = regexp.MustCompile(`was recorded with arguments .*`)
	differingFields = regexp.MustCompile("Differing field\\(s\\): (`\\w+`(?:, `\\w+`)*)\\.")
)

// WithoutArguments rewrites the server's report of a replay divergence, which quotes prompts and
// request headers, so that it names only the fields that differ.
func WithoutArguments(text string) string {
	return quotedArguments.ReplaceAllStringFunc(text, func(quoted string) string {
		fields := differingFields.FindAllStringSubmatch(quoted, -1)
		if fields == nil {
			return "was recorded with other arguments"
		}
		return "was recorded with another " + fields[len(fields)-1][1]
	})
}
