// Package narrate tells a demo's story: numbered steps, and the commands that they really run.
package narrate

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"terraform-provider-agentplane/internal/testenv"
)

// Story prints the steps of one demo.
type Story struct {
	t     testenv.T
	start time.Time
	steps int
}

// Begin prints a demo's opening lines.
func Begin(t testenv.T, introduction string) *Story {
	fmt.Println(introduction)
	return &Story{t: t, start: time.Now()}
}

// Step prints the next heading.
func (s *Story) Step(format string, args ...any) {
	s.steps++
	fmt.Printf("\n%d. %s\n", s.steps, fmt.Sprintf(format, args...))
}

// Say prints text under the current heading.
func (s *Story) Say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}
}

// Run prints a Terraform command, runs it, and prints the part of its output that show picks.
// The demo fails unless the command exits with the given code and there is something to show.
func (s *Story) Run(workspace *testenv.Workspace, command string, exitCode int, show Excerpt) testenv.Result {
	s.Say("$ %s %s", filepath.Base(testenv.CLI(s.t)), command)
	result := workspace.Run(strings.Fields(command)...).ExpectExit(exitCode)
	excerpt := strings.Trim(show(result.Output), "\n")
	if excerpt == "" {
		s.t.Fatalf("%s did not print what the demo expects:\n%s", command, result.Output)
	}
	s.Say("%s", excerpt)
	if exitCode != 0 {
		s.Say("(exit code %d)", exitCode)
	}
	return result
}

// End prints the closing line and how long the demo took.
func (s *Story) End(conclusion string) {
	fmt.Printf("\nDone in %s. %s\n", time.Since(s.start).Round(time.Second), conclusion)
}

// Excerpt picks the part of a command's output that is worth reading.
type Excerpt func(output string) string

// Everything shows the whole output.
func Everything(output string) string {
	return output
}

// Lines shows the lines that match a regular expression.
func Lines(pattern string) Excerpt {
	expression := regexp.MustCompile(`(?m)^.*(?:` + pattern + `).*$`)
	return func(output string) string { return strings.Join(expression.FindAllString(output, -1), "\n") }
}

// Between shows the output from the first line that holds from to the next that holds to, or to the end if to is empty.
func Between(from, to string) Excerpt {
	end := `.*`
	if to != "" {
		end = `.*?` + regexp.QuoteMeta(to) + `[^\n]*`
	}
	return regexp.MustCompile(`(?s)[^\n]*` + regexp.QuoteMeta(from) + end).FindString
}
