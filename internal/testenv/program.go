package testenv

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// Main runs the body of a program, such as the demo, the way go test runs a test, and exits.
// Ctrl-C cancels the T's context. Fatalf prints its message, runs the cleanups and exits with status 1.
func Main(body func(t T)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)

	p := &program{ctx: ctx}
	defer p.cleanUp()
	body(p)
}

type program struct {
	ctx context.Context

	mu       sync.Mutex
	cleanups []func()
}

func (p *program) Helper() {}

func (p *program) Context() context.Context { return p.ctx }

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

func (p *program) TempDir() string {
	dir, err := os.MkdirTemp("", "agentplane-")
	Check(p, err)
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (p *program) Fatalf(format string, args ...any) {
	if p.ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "Interrupted.")
	} else {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
	p.cleanUp()
	os.Exit(1)
}

func (p *program) cleanUp() {
	p.mu.Lock()
	cleanups := p.cleanups
	p.cleanups = nil
	p.mu.Unlock()

	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}
