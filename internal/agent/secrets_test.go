package agent_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"terraform-provider-agentplane/internal/agent"
	"terraform-provider-agentplane/internal/testenv"
)

func instructions(t *testing.T, text string) *agent.Definition {
	t.Helper()
	return with(t, "instructions: "+strconv.Quote(text))
}

func TestDifferencesMaskWhatLooksLikeACredential(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://app:p@ss@db/orders":                  "postgres://(sensitive value)@db/orders",
		"https://h/x?limit=5&key=abc&appid=0a1b2c3d4e5f": "https://h/x?limit=5&key=(sensitive value)&appid=(sensitive value)",
		"https://h/hook/T01/B02/aZ3kQ9xPbR7mW2cY5vN8":    "https://h/hook/T01/B02/(sensitive value)",
		"Log in with password: hunter2 and go on.":       "Log in with password: (sensitive value) and go on.",
		`Send {"api_key": "abc"}.`:                       `Send {"api_key": "(sensitive value)"}.`,
		"The passphrase is swordfish":                    "The passphrase is (sensitive value)",
		"Use Bearer hunter2 there":                       "Use Bearer (sensitive value) there",
		"export SHOP_TOKEN=abc":                          "export SHOP_TOKEN=(sensitive value)",

		"anthropic/claude-3-5-sonnet-20241022, mixtral-8x22b-instruct": "",
		"Call getCustomerAccountBalance or parseHTTPResponseHeadersV2": "",
		"Prüfe die Kraftfahrzeughaftpflichtversicherung.":              "",
		"https://h/orders?limit=5&id={customer_number}#top":            "",
		"Keep it secret. Answer basic questions in 100 tokens: fast.":  "",
		"Bearer ${TOKEN}, token=${TOKEN}, ?key=${KEY}":                 "",
	} {
		if want == "" {
			want = text
		}
		got := agent.Differences(instructions(t, "Help."), instructions(t, text))
		if diff := cmp.Diff([]string{"instructions: the server has '" + want + "' instead of 'Help.'"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAChangedSecretShowsAsChanged(t *testing.T) {
	for keys, want := range map[string]string{
		"metadata: {clientSecret: %s}":               "metadata.clientSecret",
		`tools: [{config: {url: "http://u:%s@h/"}}]`: "tools[0].config.url",
		`instructions: "Help.\nPassword: %s\n"`:      "instructions, line 2",
	} {
		got := agent.Differences(with(t, fmt.Sprintf(keys, "old")), with(t, fmt.Sprintf(keys, "new")))
		if diff := cmp.Diff([]string{want + ": the server has another value, which is not shown"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAMaskedHeaderIsBlamedOnlyIfNothingElseDiffers(t *testing.T) {
	const keys = "instructions: %s, tools: [{name: t, config: {headers: {A: '%s'}}}]"
	held := with(t, fmt.Sprintf(keys, "Ours.", agent.Masked))
	for text, want := range map[string]string{
		"Ours.":   "tools[0].config.headers.A: the server has another value, which is not shown",
		"Theirs.": "instructions: the server has 'Theirs.' instead of 'Ours.'",
	} {
		if diff := cmp.Diff([]string{want}, agent.Differences(held, with(t, fmt.Sprintf(keys, text, "real")))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNoDifferenceQuotesAGeneratedKey(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 300 {
		id, err := uuid.NewRandomFromReader(source)
		testenv.Check(t, err)
		key := []string{id.String(), hex.EncodeToString(id[:]), "sk-" + base64.RawURLEncoding.EncodeToString(append(id[:], id[:]...))}[random.IntN(3)]
		// The padding moves the key across the places where a long line is clipped.
		line := strings.Repeat("a ", random.IntN(120)) + key
		for _, keys := range [][2]string{
			{"instructions: " + line + " b", "instructions: " + line + " c"},
			{`instructions: "a\n` + line + `"`, `instructions: "a\n"`},
			{`instructions: "a\n"`, `instructions: "a\n` + line + `"`},
			{"metadata: {a: b, c: [" + line + "]}", "metadata: {a: b}"},
		} {
			lines := strings.Join(agent.Differences(with(t, keys[0]), with(t, keys[1])), "\n")
			if lines == "" {
				t.Fatalf("no difference between %q", keys)
			}
			for from := range len(key) - 8 {
				if strings.Contains(lines, key[from:from+8]) {
					t.Fatalf("%s is quoted: %s", key, lines)
				}
			}
		}
	}
}

func TestWithoutCredentials(t *testing.T) {
	masked := with(t, `tools: [{config: {headers: {Authorization: "Bearer ${T}", X-Api-Key: abc, X-Via: Basic abc, `+
		`X-Other: 0123456789abcdef0123456789, X-Api-Version: "2"}}}]`).WithoutCredentials()
	const want = `[{"config":{"headers":{"Authorization":"Bearer ${T}","X-Api-Key":"(sensitive value)","X-Via":"(sensitive value)",` +
		`"X-Other":"(sensitive value)","X-Api-Version":"2"}}}]`
	if got := string(masked.Config().Get("tools").JSON()); got != want {
		t.Errorf("got %s", got)
	}
}
