package conductor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"terraform-provider-agentplane/internal/transport"
)

// refuseChidori goes before any other request, because Chidori runs its agent, and spends, on every
// path that it does not know.
func (c *Client) refuseChidori(ctx context.Context) error {
	if c.belowRoot {
		if err := c.probe(ctx, http.MethodOptions, isOffChidorisRoutes); err != nil {
			return err
		}
	}
	return c.probe(ctx, http.MethodGet, isChidorisHealth)
}

// probe asks for /health, which both servers have.
func (c *Client) probe(ctx context.Context, method string, isChidori func(transport.Reply, []byte) bool) error {
	found := false
	err := c.http.Send(ctx, transport.Request{Method: method, Path: []string{"health"}}, func(reply transport.Reply) error {
		var body []byte
		err := transport.Bytes(&body)(reply)
		found = err == nil && isChidori(reply, body)
		return err
	})
	if found {
		return fmt.Errorf("%s is a Chidori server. Put its URL in a chidori block, not in the conductor block or CONDUCTOR_SERVER_URL", c.http.URL())
	}
	// A gateway may expose /api alone; any firm answer from it shows that this is not Chidori.
	status, refused := errors.AsType[*transport.StatusError](err)
	_, foreign := errors.AsType[*transport.ReplyError](err)
	if foreign || refused && !status.Transient() {
		return nil
	}
	return err
}

// isOffChidorisRoutes knows Chidori's answer to OPTIONS, the one method that is safe on a path that it
// does not know. Conductor sends Allow, and a gateway that answers for itself says which methods it allows.
func isOffChidorisRoutes(reply transport.Reply, body []byte) bool {
	return reply.Status == http.StatusOK && len(body) == 0 && reply.Header.Get("Allow") == "" &&
		reply.Header.Get("Access-Control-Allow-Methods") == "" && strings.HasPrefix(reply.Header.Get("Vary"), "origin")
}

func isChidorisHealth(_ transport.Reply, body []byte) bool {
	var health struct {
		Concurrency struct {
			MaxSessions json.RawMessage `json:"max_concurrent_sessions"`
		} `json:"concurrency"`
	}
	return json.Unmarshal(body, &health) == nil && health.Concurrency.MaxSessions != nil
}
