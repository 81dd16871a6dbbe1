package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// supervisor runs a server until its own standard input closes, and then removes the server's scratch folder.
// Only this process holds the other end of that pipe, so the server stops however this process ends, SIGKILL included.
const supervisor = `
scratch=$1 signal=$2; shift 2
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
(read -r _ <&3; kill -s $signal $server) &
watcher=$!
wait $server
kill $watcher 2>/dev/null
rm -rf "$scratch"
`

const (
	bootTimeout = 5 * time.Minute
	nobody      = 65534
)

// ProcessSpec describes a server program.
type ProcessSpec struct {
	// Command is the program's path and its arguments.
	Command []string
	// Env is its whole environment, apart from PATH and a scratch HOME. It inherits no API key or proxy setting.
	Env []string
	// Dir is its working folder. The default is the scratch folder, which is removed when it stops.
	Dir string
	// StopSignal names the signal that ends it, such as TERM. The default is KILL.
	StopSignal string
	// Unprivileged runs it as the user nobody if this process is root.
	Unprivileged bool
	// Ready reports whether it serves requests yet.
	Ready func(ctx context.Context) bool
}

// Process is a running server program that cannot outlive this process.
type Process struct {
	lifeline io.Closer
	log      *os.File
	exited   chan struct{}
}

// StartProcess starts a server and waits until it is ready. The context bounds only that wait.
func StartProcess(ctx context.Context, spec ProcessSpec) (*Process, error) {
	scratch, err := os.MkdirTemp("", "agentplane-server-")
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(scratch, "server.log"))
	if err != nil {
		return nil, err
	}

	args := append([]string{"-c", supervisor, "supervisor", scratch, cmp.Or(spec.StopSignal, "KILL")}, spec.Command...)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", args...)
	cmd.Dir = cmp.Or(spec.Dir, scratch)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + scratch}, spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	// In a group of its own, the supervisor survives the terminal's Ctrl-C and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if spec.Unprivileged && os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(scratch, nobody, nobody); err != nil {
			return nil, err
		}
	}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &Process{lifeline: lifeline, log: log, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	if err := p.awaitReady(ctx, spec.Ready); err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting %s: %w. Its log ends:\n%s", spec.Command[0], err, p.Log())
	}
	return p, nil
}

func (p *Process) awaitReady(ctx context.Context, ready func(context.Context) bool) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	for !ready(ctx) {
		select {
		case <-p.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// Stop ends the server and waits until it is gone. It may be called more than once.
func (p *Process) Stop() {
	_ = p.lifeline.Close()
	<-p.exited
}

// Log returns the end of the server's output.
func (p *Process) Log() string {
	const limit = 8 << 10
	info, err := p.log.Stat()
	if err != nil {
		return err.Error()
	}
	tail, _ := io.ReadAll(io.NewSectionReader(p.log, max(0, info.Size()-limit), limit))
	return string(tail)
}

// Answers returns a [ProcessSpec.Ready] check that passes once a GET of the URL gives 200.
func Answers(url string) func(context.Context) bool {
	return func(ctx context.Context) bool {
		response, err := send(ctx, http.MethodGet, url, "")
		return err == nil && response.Status == http.StatusOK
	}
}
