package transport

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Masked stands in for a secret wherever one would be shown.
const Masked = "(sensitive value)"

// shortestSecret keeps a header such as "X-Debug: 1" from blanking every 1 in a message.
const shortestSecret = 4

type secrets struct {
	mu     sync.Mutex
	values map[string]bool
	// sources have yet to be asked for their values.
	sources []func() []string
}

// Hide keeps values out of this client's errors and logs, even when the server echoes them.
func (c *Client) Hide(values ...string) {
	c.secrets.mu.Lock()
	defer c.secrets.mu.Unlock()
	c.secrets.add(values)
}

// HideLazily is Hide for values that take work to find. It asks for them only if there is a text to redact.
func (c *Client) HideLazily(source func() []string) {
	c.secrets.mu.Lock()
	defer c.secrets.mu.Unlock()
	c.secrets.sources = append(c.secrets.sources, source)
}

func (s *secrets) add(values []string) {
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, value := range values {
		_, afterScheme, _ := strings.Cut(value, " ") // "Bearer abc" can come back as "abc"
		for _, secret := range []string{value, afterScheme} {
			if len(secret) < shortestSecret {
				continue
			}
			for _, spelling := range spellings(secret) {
				s.values[spelling] = true
			}
		}
	}
}

// spellings are the forms in which a server can quote a secret.
func spellings(secret string) []string {
	inJSON, _ := json.Marshal(secret) // A string always encodes.
	quoted := strconv.Quote(secret)
	return []string{
		secret, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]),
		url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
	}
}

// hideUser hides the credentials in a URL, which are sent as Basic authentication.
func (c *Client) hideUser(user *url.Userinfo) {
	if user == nil {
		return
	}
	password, _ := user.Password()
	c.Hide(cmp.Or(password, user.Username()), base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
}

// Redact masks every hidden value in a text that came from the server.
func (c *Client) Redact(text string) string {
	c.secrets.mu.Lock()
	defer c.secrets.mu.Unlock()
	for _, source := range c.secrets.sources {
		c.secrets.add(source())
	}
	c.secrets.sources = nil
	present := slices.DeleteFunc(slices.Collect(maps.Keys(c.secrets.values)), func(secret string) bool {
		return !strings.Contains(text, secret)
	})
	// Longest first, so that a secret that begins with another goes whole.
	slices.SortFunc(present, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range present {
		pairs = append(pairs, secret, Masked)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
