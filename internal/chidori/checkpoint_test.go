package chidori_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/testenv"
)

func TestAManifestThatIsBeingRewrittenIsReadAgain(t *testing.T) {
	t.Parallel()
	server := testenv.StartChidori(t, testenv.ChidoriOptions{})
	id, proxy := server.RunSteps(t, `{"prompt": "Hello"}`), testenv.NewProxy(t, server.URL)
	client, runs := chidoritest.Client(t, proxy.URL), filepath.Join(server.Dir, ".chidori", "runs")
	var missed atomic.Int32
	proxy.Intercept("GET /sessions/*", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if missed.Add(1) > 2 {
			server.ServeHTTP(w, r)
			return
		}
		testenv.Check(t, os.Rename(runs, runs+".away"))
		reply := testenv.Record(r, server)
		testenv.Check(t, os.Rename(runs+".away", runs))
		testenv.Respond(reply.Code, reply.Body.String())(w, r, server)
	})
	if manifest, err := client.Manifest(t.Context(), id); err != nil || manifest.Agent() != "agent.ts" {
		t.Errorf("got %v, %v", manifest, err)
	}

	testenv.Check(t, os.RemoveAll(runs))
	_, err := client.Manifest(t.Context(), id)
	testenv.ExpectError(t, err, chidori.ErrNoManifest.Error())
}
