package testenv

import "slices"

// Bash runs a script in the workspace, with TF naming the program under test.
func (w *Workspace) Bash(script string, args ...string) Result {
	w.t.Helper()
	shell := *w
	shell.cli, shell.env = "bash", append(slices.Clone(w.env), "TF="+w.cli)
	return shell.Run(append([]string{script}, args...)...)
}
