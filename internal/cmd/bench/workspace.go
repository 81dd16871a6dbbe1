package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"terraform-provider-agentplane/internal/testenv"
)

// contender is a way to manage a workload. Each has a file in configs.
type contender string

const (
	fleet    contender = "fleet"
	typed    contender = "typed"
	manifest contender = "manifest"
	// floor is terraform_data: what Terraform costs with no provider work at all.
	floor contender = "floor"
	// singleFloor is one terraform_data that holds all, as a fleet does.
	singleFloor contender = "single-floor"
	peer        contender = "peer"
)

//go:embed configs
var configs embed.FS

const peerAddress = "terraform.local/local/restapi"

func (b *bench) workspace(c contender, w workload) *testenv.Workspace {
	ws := b.emptyWorkspace(c)
	for _, name := range []string{"inputs.tf", string(c) + ".tf"} {
		config, err := configs.ReadFile("configs/" + name)
		testenv.Check(b.t, err)
		ws.Write(name, string(config))
	}
	w.write(b.t, ws, 0, w.agents)
	return ws
}

func (b *bench) emptyWorkspace(c contender) *testenv.Workspace {
	switch c {
	case floor, singleFloor:
		return testenv.NewBareWorkspace(b.t)
	case peer:
		return b.peerWorkspace()
	default:
		return testenv.NewWorkspace(b.t, testenv.ProviderBlock(b.proxy.URL))
	}
}

func (b *bench) peerWorkspace() *testenv.Workspace {
	binary, err := os.ReadFile(b.peer)
	testenv.Check(b.t, err)
	mirror := b.t.TempDir()
	dir := filepath.Join(mirror, peerAddress, "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
	testenv.Check(b.t, os.MkdirAll(dir, 0o750))
	testenv.Check(b.t, os.WriteFile(filepath.Join(dir, "terraform-provider-restapi"), binary, 0o700))

	ws := testenv.NewBareWorkspace(b.t)
	ws.UseMirror(mirror)
	ws.Config(fmt.Sprintf(`
terraform {
  required_providers {
    restapi = { source = %q }
  }
}
provider "restapi" {
  uri                  = %q
  write_returns_object = true
}`, peerAddress, b.proxy.URL))
	ws.Must("init")
	return ws
}

// seed applies a workload in batches and joins their states. That gives the state of one apply in a fraction of
// the time, because Terraform rewrites the whole state after each resource.
func (b *bench) seed(c contender, w workload) *testenv.Workspace {
	const batch = 50
	var joined map[string]json.RawMessage
	var resources []map[string]json.RawMessage
	instances := map[int][]json.RawMessage{}
	for first := 0; first < w.agents; first += batch {
		ws := b.workspace(c, workload{})
		w.write(b.t, ws, first, min(first+batch, w.agents))
		ws.Apply("-parallelism=32")
		testenv.Check(b.t, json.Unmarshal([]byte(ws.Read("terraform.tfstate")), &joined))
		testenv.Check(b.t, json.Unmarshal(joined["resources"], &resources))
		for i, resource := range resources {
			var more []json.RawMessage
			testenv.Check(b.t, json.Unmarshal(resource["instances"], &more))
			instances[i] = append(instances[i], more...)
		}
	}
	for i, resource := range resources {
		resource["instances"] = json.RawMessage(testenv.JSON(b.t, instances[i]))
	}
	joined["resources"] = json.RawMessage(testenv.JSON(b.t, resources))
	ws := b.workspace(c, w)
	ws.Write("terraform.tfstate", testenv.JSON(b.t, joined))
	return ws
}

// clearServer gives the next contender an empty server.
func (b *bench) clearServer() {
	var schedules []struct{ Name string }
	b.server.Get(b.t, "/scheduler/schedules", &schedules)
	inParallel(len(schedules), func(i int) { b.server.Must(b.t, http.MethodDelete, "/scheduler/schedules/"+schedules[i].Name, "") })
	var agents []struct{ Name string }
	b.server.Get(b.t, "/agent/list", &agents)
	inParallel(len(agents), func(i int) { b.server.Must(b.t, http.MethodDelete, "/agent/"+agents[i].Name, "") })
}

func inParallel(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // A failure ends the program.
}
