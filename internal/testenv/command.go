package testenv

import (
	"bytes"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

// Command is a run of Terraform or OpenTofu that may not have ended yet.
type Command struct {
	t              T
	cmd            *exec.Cmd
	stdout, output lockedBuffer
	exited         chan struct{}
}

// Result is what a command left behind.
type Result struct {
	ExitCode int
	// Output is standard output and standard error together.
	Output string
	Stdout string

	t       T
	command string
}

// Run runs a command to its end, whatever its exit code.
func (w *Workspace) Run(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Must runs a command that has to succeed.
func (w *Workspace) Must(args ...string) Result {
	w.t.Helper()
	return w.Run(args...).ExpectExit(0)
}

// Start starts a command, which is killed if it outlasts the test.
func (w *Workspace) Start(args ...string) *Command {
	w.t.Helper()
	c := &Command{t: w.t, cmd: exec.CommandContext(w.t.Context(), w.cli, args...), exited: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env = w.Dir, w.env
	c.cmd.Stdout, c.cmd.Stderr = io.MultiWriter(&c.stdout, &c.output), &c.output
	// Signals go to the whole group, the provider included, as they do from a terminal.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Cancel = func() error { return syscall.Kill(-c.PID(), syscall.SIGKILL) }
	Check(w.t, c.cmd.Start())

	go func() {
		_ = c.cmd.Wait()
		close(c.exited)
	}()
	w.t.Cleanup(func() {
		if c.running() {
			_ = c.cmd.Cancel()
			<-c.exited
		}
	})
	return c
}

// PID returns the command's process id, which is also that of its process group.
func (c *Command) PID() int {
	return c.cmd.Process.Pid
}

// Interrupt presses Ctrl-C once.
func (c *Command) Interrupt() {
	c.t.Helper()
	Check(c.t, syscall.Kill(-c.PID(), syscall.SIGINT))
}

// Terminate stops the command as a supervisor does.
func (c *Command) Terminate() {
	c.t.Helper()
	Check(c.t, syscall.Kill(-c.PID(), syscall.SIGTERM))
}

// AwaitOutput waits until the command has printed some text.
func (c *Command) AwaitOutput(text string) {
	c.t.Helper()
	Eventually(c.t, "the output "+text, func() bool {
		return !c.running() || containsWords(c.output.String(), text)
	})
	if !containsWords(c.output.String(), text) {
		c.Wait().ExpectOutput(text)
	}
}

// Wait waits for the command to end.
func (c *Command) Wait() Result {
	<-c.exited
	return Result{
		ExitCode: c.cmd.ProcessState.ExitCode(),
		Output:   c.output.String(),
		Stdout:   c.stdout.String(),
		t:        c.t,
		command:  strings.Join(c.cmd.Args[1:], " "),
	}
}

func (c *Command) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// Contains reports whether the output holds some text, wherever Terraform has wrapped or aligned it.
func (r Result) Contains(text string) bool {
	return containsWords(r.Output, text)
}

// ExpectExit ends the test unless the command exited with that code.
func (r Result) ExpectExit(code int) Result {
	r.t.Helper()
	if r.ExitCode != code {
		r.t.Fatalf("%s exited with %d, want %d:\n%s", r.command, r.ExitCode, code, r.Output)
	}
	return r
}

// ExpectOutput ends the test unless the output holds each of the texts.
func (r Result) ExpectOutput(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !r.Contains(text) {
			r.t.Fatalf("%s did not print %q:\n%s", r.command, text, r.Output)
		}
	}
	return r
}

// ExpectNoOutput ends the test if the output holds any of the texts.
func (r Result) ExpectNoOutput(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if r.Contains(text) {
			r.t.Fatalf("%s printed %q:\n%s", r.command, text, r.Output)
		}
	}
	return r
}

// ExpectError ends the test unless the command failed and printed each of the texts.
func (r Result) ExpectError(texts ...string) Result {
	r.t.Helper()
	return r.ExpectExit(1).ExpectOutput(texts...)
}

func containsWords(output, text string) bool {
	return strings.Contains(strings.Join(strings.Fields(output), " "), strings.Join(strings.Fields(text), " "))
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
