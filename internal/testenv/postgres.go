package testenv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"terraform-provider-agentplane/internal/testenv/tools"
)

// ClusterVariable names the environment variable that is set while [SharedConductor] is a cluster.
const ClusterVariable = "AGENTPLANE_TEST_CLUSTER"

// IsCluster reports that [SharedConductor] is two nodes on PostgreSQL. It then has no task search, an event stream
// may be silent, and a schedule fires at most about once a minute.
func IsCluster() bool { return os.Getenv(ClusterVariable) != "" }

// postgresScript takes PostgreSQL's folder and a port. The data is thrown away, so it is never flushed to disk.
const postgresScript = `"$1/initdb" --pgdata=data --username=conductor --auth=trust --encoding=UTF8 --locale=C --no-sync &&
exec "$1/postgres" -D data -h 127.0.0.1 -p "$2" -c unix_socket_directories= -c fsync=off`

// StartCluster starts Conductor as production runs it: two nodes that share PostgreSQL, behind a proxy that sends
// each request to the other node. It all stops when the test ends.
func StartCluster(t T) Conductor {
	t.Helper()
	node := ConductorOptions{Properties: map[string]string{
		"spring.datasource.url":                  "jdbc:postgresql://127.0.0.1:" + startPostgres(t) + "/postgres",
		"spring.datasource.username":             "conductor",
		"spring.datasource.password":             "unchecked",
		"conductor.db.type":                      "postgres",
		"conductor.queue.type":                   "postgres",
		"conductor.indexing.type":                "postgres",
		"conductor.workflow-execution-lock.type": "postgres",
		"conductor.elasticsearch.version":        "0",
	}}
	// One after the other, so that the first has created the tables.
	first, second := StartConductor(t, node), StartConductor(t, node)
	return Conductor{API: API{URL: NewProxy(t, first.URL, second.URL).URL}}
}

// startPostgres returns the port of an empty database server.
func startPostgres(t T) string {
	t.Helper()
	SkipIfShort(t)
	postgres, err := tools.PostgreSQL.Path(t.Context())
	Check(t, err)
	// A link on PATH may lack its siblings.
	postgres, err = filepath.EvalSymlinks(postgres)
	Check(t, err)
	free, err := FreePort(t.Context())
	Check(t, err)

	bin, port := filepath.Dir(postgres), strconv.Itoa(free)
	process, err := StartProcess(t.Context(), ProcessSpec{
		Command: []string{"sh", "-c", postgresScript, "postgres", bin, port},
		// A killed PostgreSQL leaves its shared memory behind.
		StopSignal:   "TERM",
		Unprivileged: true,
		Ready: func(ctx context.Context) bool {
			return exec.CommandContext(ctx, filepath.Join(bin, "pg_isready"), "--host=127.0.0.1", "--port="+port).Run() == nil
		},
	})
	if err != nil {
		t.Fatalf("%v\nPostgreSQL refuses to run as root, so root runs it as the user nobody, who must be able to read %s. "+
			"If that is the cause, install PostgreSQL for all users or set %s to a folder that all can read.", err, bin, tools.CacheVariable)
	}
	t.Cleanup(process.Stop)
	return port
}
