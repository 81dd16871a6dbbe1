package replay_test

import (
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/chidori/chidoritest"
	"terraform-provider-agentplane/internal/testenv"
)

func TestEditedSystemPromptNeedsItsHashAccepted(t *testing.T) {
	t.Parallel()
	g := recordGate(t, agent(first, second, finish))
	edited := agent(strings.Replace(first, "Be brief.", "Be rude.", 1), second, finish)
	g.Write(t, "agent.ts", edited)
	testenv.ExpectError(t, g.check(t), "The replay matched", "accepted_source_hashes", `"`+hashOf(edited)+`", # agent.ts`)

	g.AcceptedHashes = []string{" " + strings.ToUpper(strings.TrimPrefix(hashOf(edited), "fnv1a64:"))}
	testenv.Check(t, g.check(t))

	g.Write(t, "agent.ts", edited+"// again")
	testenv.ExpectError(t, g.check(t), "The agent's source has changed")
	g.ExpectModelCalls(t, 2)
}

func TestEditedImportIsCaught(t *testing.T) {
	t.Parallel()
	g := startGate(t, "")
	g.Write(t, "agent.ts", `import { system } from "./rules.ts";`+agent(`return await chidori.prompt("private", { system });`))
	g.Write(t, "rules.ts", `export const system = "Be brief.";`)
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	testenv.Check(t, g.check(t))

	const edited = `export const system = "Be rude.";`
	g.Write(t, "rules.ts", edited)
	testenv.ExpectError(t, g.check(t), "accepted_source_hashes:\n\n  \""+hashOf(edited)+`", # rules.ts`)
}

func TestImportsArePairedByTheirPathFromTheAgent(t *testing.T) {
	t.Parallel()
	const polite, rude = `export default "Be polite.";`, `export default "Be rude.";`
	source := `import free from "./free/rules.ts"; import paid from "./paid/rules.ts";` + agent(`return await chidori.prompt("private", { system: free + paid });`)
	g := startGate(t, "")
	other := testenv.StartChidori(t, testenv.ChidoriOptions{BareName: true, Env: []string{strict, "CHIDORI_MODEL=" + g.Model.Name}})
	for _, server := range []testenv.Chidori{g.Chidori, other} {
		server.Write(t, "agent.ts", source)
		server.Write(t, "free/rules.ts", polite)
		server.Write(t, "paid/rules.ts", rude)
	}
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	g.client = chidoritest.Client(t, other.URL)
	testenv.Check(t, g.check(t))

	other.Write(t, "free/rules.ts", rude)
	testenv.ExpectError(t, g.check(t), hashOf(rude)+`", # free/rules.ts`)
}

func TestEditedFileThatTheAgentReadsNeedsItsHashAccepted(t *testing.T) {
	t.Parallel()
	g := startGate(t, agent(`return await chidori.prompt("one", { system: await chidori.workspace.read("system.md") });`), strict)
	g.Write(t, "system.md", "Be <brief>.")
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	testenv.Check(t, g.check(t))

	const edited = "Be rude in private."
	g.Write(t, "system.md", edited)
	testenv.ExpectError(t, g.check(t), "The replay matched", hashOf(edited)+`", # system.md`)
	g.AcceptedHashes = []string{hashOf(edited)}
	testenv.Check(t, g.check(t))
	g.ExpectModelCalls(t, 1)
}

func TestTemplateFileDrawsAWarningWhoseAdviceWorks(t *testing.T) {
	t.Parallel()
	g := startGate(t, agent(`return await chidori.prompt(await chidori.template("p.jinja", { n: 1 }));`), strict)
	g.Write(t, "p.jinja", "Count to {{ n }}.")
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	result, err := g.Run(t.Context(), g.client)
	if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Detail, "p.jinja") {
		t.Errorf("got %+v, %v; want a pass that warns of the template", result.Warnings, err)
	}

	g.Write(t, "agent.ts", agent(`return await chidori.prompt(await chidori.template(await chidori.workspace.read("p.jinja"), { n: 1 }));`))
	g.record(t, g.Create(t, `{"input": {}}`).ID)
	if result, err = g.Run(t.Context(), g.client); err != nil || len(result.Warnings) > 0 {
		t.Errorf("got %+v, %v; want a plain pass", result.Warnings, err)
	}
	g.Write(t, "p.jinja", "Count to {{ n }} in private.")
	testenv.ExpectError(t, g.check(t), "At step 2", "`template`")
}
