package transport_test

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/transport"
)

const marker = "MARKER"

func TestAnEchoedSecretIsMaskedHoweverItIsQuoted(t *testing.T) {
	t.Parallel()
	random, alphabet := rand.New(rand.NewPCG(1, 1)), []rune(`ab1 "\/&<'+=%é`)
	proxy := newProxy(t)
	for range 30 {
		middle := make([]rune, 8)
		for i := range middle {
			middle[i] = alphabet[random.IntN(len(alphabet))]
		}
		secret := marker + string(middle) + marker
		client := newClient(t, proxy.URL, transport.Config{Headers: map[string]string{"X-Key": "Bearer " + secret}})
		for _, echo := range []string{
			secret, "Bearer " + secret, fmt.Sprintf("%q", secret), testenv.JSON(t, secret),
			url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
			// The message is cut in the middle of this one.
			strings.Repeat("x", 1485) + secret,
		} {
			for _, body := range []string{"bad " + echo, testenv.JSON(t, map[string]string{"message": "bad " + echo})} {
				remove := proxy.Intercept("*", testenv.Respond(400, body))
				err := send(t, client, read)
				if testenv.ExpectError(t, err, "bad "); strings.Contains(err.Error(), marker) {
					t.Fatalf("the secret %q shows: %v", secret, err)
				}
				remove()
			}
		}
	}
}

func TestCredentialsInTheURLAreSentAndNeverShown(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		user, password, _ := r.BasicAuth()
		testenv.Respond(401, r.Header.Get("Authorization")+" is "+user+":"+password)(w, r, server)
	})
	for user, want := range map[string]string{"me:" + marker: "me:" + transport.Masked, marker: transport.Masked + ":"} {
		client := newClient(t, strings.Replace(proxy.URL, "//", "//"+user+"@", 1), transport.Config{})
		testenv.ExpectError(t, send(t, client, read), "GET "+proxy.URL+"/thing", "Basic "+transport.Masked+" is "+want)
		if client.URL() != proxy.URL {
			t.Errorf("the URL reads %s", client.URL())
		}
	}
}

func TestAReadersErrorIsMaskedToo(t *testing.T) {
	t.Parallel()
	client := newClient(t, newProxy(t).URL, transport.Config{})
	client.Hide(marker, marker+"_longer", "1")
	err := client.Send(t.Context(), read, func(transport.Reply) error { return errors.New("1: " + marker + "_longer.") })
	testenv.ExpectError(t, err, "1: "+transport.Masked+".")
}

func TestLogsShowEachAttemptAndNothingSecret(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t)
	proxy.Intercept("*", testenv.Times(1, testenv.ResetConnection()))
	proxy.Intercept("*", testenv.Times(1, testenv.Respond(503, marker)))
	var output bytes.Buffer
	request := transport.Request{
		Method: http.MethodPut, Path: []string{"a", "b"}, Idempotent: true,
		Query: url.Values{"q": {marker}}, Header: http.Header{"X-Key": {marker}}, Body: []byte(marker),
	}
	client := newClient(t, proxy.URL, transport.Config{})
	testenv.Check(t, client.Send(tflogtest.RootLogger(t.Context(), &output), request, transport.Discard))

	if strings.Contains(output.String(), marker) {
		t.Errorf("the log holds a secret:\n%s", &output)
	}
	entries, err := tflogtest.MultilineJSONDecode(&output)
	testenv.Check(t, err)
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprintln(e["@level"], e["method"], e["path"], e["status"], e["attempt"], e["duration_ms"] != nil, e["error"] != nil))
	}
	want := []string{"debug PUT /a/b no reply 1 true true\n", "debug PUT /a/b 503 2 true false\n", "debug PUT /a/b 200 3 true false\n"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
