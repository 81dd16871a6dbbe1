package agents_test

import (
	"fmt"
	"net/http"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
)

func TestAccValidateNeedsNoServer(t *testing.T) {
	f := newFixture(t, ""+
		typed("a", "a", "tool {\n name = \"t\"\n http {}\n human {}\n}")+
		typed("b", "b", "strategy = \"relay\"\nguardrail { name = \"g\" }")+
		typed("c", "c", "tool {\n name = \"t\"\n input_schema = \"[1]\"\n}")+
		typed("d", "d", "sub_agent {\n name = \"s\"\n instructions = \"Use $${KEY}\"\n}")+
		typed("e", "e/f", "")+
		typed("f", "f", "instructions = \"x\"\ninstructions_worker = \"w\"")+
		typed("g", "g", "sub_agent {\n name = \"s\"\n external = true\n instructions = \"x\"\n}")+
		manifest("h", "name: h\nmodel: a\nmodel: b")+
		manifest("i", "name: i\ndescription: $${SECRET}"))
	f.Run("validate").ExpectError(
		"At tool[0].http: the argument url is required", "give only one of http and human",
		`At strategy: "relay" is not one of handoff`, "At guardrail[0]: give one of regex, llm, custom, external",
		"At tool[0].input_schema: this must hold an object", "At sub_agent[0].instructions: the server replaces ${KEY}", "$$${KEY}",
		`agent named "e/f"`, "give only one of instructions and instructions_worker", "an external sub-agent runs as it is deployed",
		`line 3: the key "model" appears twice`, "At description (line 2): the server replaces ${SECRET}")
	if sent := f.proxy.Count("*"); sent > 0 {
		t.Errorf("validate sent %d requests", sent)
	}
}

func TestAccValidateChecksWhatTheSchemaCannot(t *testing.T) {
	member := func(name, role string) string {
		return fmt.Sprintf("sub_agent {\n name = %q\n role = %s\n}\n", name, role)
	}
	const planExecute = "strategy = \"plan_execute\"\n"
	f := newFixture(t, ""+
		typed("a", "a", "max_turns = 1.5\nthinking { budget_tokens = 3e9 }\ntool { name = null }")+
		typed("b", "b", planExecute+member("p", "null"))+
		typed("c", "c", planExecute+member("f", `"fallback"`)+member("p", `"planner"`))+
		typed("d", "d", planExecute+member("p", `"planner"`)+member("q", `"fallback"`)+member("r", `"fallback"`)+member("s", `"boss"`))+
		"resource \"agentplane_deployment\" \"g\" { name = null }\n"+
		"variable \"later\" {}\n"+
		"resource \"agentplane_deployment_manifest\" \"e\" {\n definition = var.later\n framework = \"crewai\"\n}\n"+
		"resource \"agentplane_deployment_manifest\" \"f\" { definition = null }")
	f.Run("validate").ExpectError(
		"At max_turns: 1.5 is not a whole number", "At thinking.budget_tokens: 3000000000 is not", "At tool[0]: the argument name is required",
		`plan_execute needs a sub-agent with role = "planner"`, "At sub_agent[1]: give one planner and then", "At sub_agent[2]: give one planner and then",
		`"boss" is not one of planner, fallback`, `The framework "crewai" is not one of`, "it is empty", "The argument name must not be null")
}

func TestAccMistakesFailAtPlan(t *testing.T) {
	f := newFixture(t, ""+
		typed("a", "NAME_a", "sub_agent { name = \"s\" }")+
		typed("b", "NAME_b", "timeout_seconds = 5")+
		typed("p", "NAME_p", "strategy = \"plan_execute\"\nsub_agent {\n name = \"p\"\n role = \"planner\"\n model = \"o/m\"\n}\n"+
			"sub_agent {\n name = \"f\"\n role = \"fallback\"\n model = \"slashless\"\n}")+
		manifest("c", "name: NAME_c\nmodel: openai/m\ntools:\n  - name: t\n    type: http")+
		typed("e", "NAME_e", "tool { name = \"\" }")+
		manifest("f", "{name: NAME_f, model: o/m, strategy: router, router: {name: r}, agents: [{name: s, model: o/m}]}")+
		manifest("d", "name: NAME_d\nmodel: openai/m\ntimeoutSeconds: 5"))
	f.Run("apply", "-auto-approve").ExpectError(
		"At sub_agent[0].model: Model string cannot be null", "At sub_agent[1].model: Invalid model format",
		"Error: The server does not enforce this", "At timeout_seconds: a timeout ends no run",
		"At tools[0].type (line 5)", `The nearest valid one is "toolType"`,
		"Warning: The server does not enforce this", "At timeoutSeconds (line 3)",
		"At tool[0].name: a worker's tool needs a name", "At router.model")
	f.expectNoWrites()
}

func TestAccResourcesThatWouldFightFailThePlan(t *testing.T) {
	parent := func(label, instructions string) string {
		return manifest(label, fmt.Sprintf("{name: NAME_%s, model: o/m, tools: [{name: t, toolType: agent_tool, "+
			"config: {agentConfig: {name: NAME_child, model: o/m, instructions: %s}}}]}", label, instructions))
	}
	agreed := parent("p", "One") + parent("q", "One")
	f := newFixture(t, typed("a", "NAME", "")+agreed)
	f.Apply()
	f.Apply("-replace=agentplane_deployment.a", "-replace=agentplane_deployment_manifest.p")
	f.proxy.Forget()
	for config, want := range map[string]string{
		typed("a", "NAME", "") + agreed + manifest("b", "{name: NAME, model: o/m}"): "Two resources claim one name",
		typed("a", "NAME", "") + agreed + typed("b", "NAME_child", ""):              "Two resources claim one name",
		typed("renamed", "NAME", "") + agreed:                                       "One resource destroys what another deploys",
		typed("a", "NAME_new", "") + typed("b", "NAME", "") + agreed:                "One resource destroys what another deploys",
		typed("a", "NAME", "") + parent("p", "One") + parent("q", "Two"):            "Parents disagree on a shared child",
	} {
		f.configure(config)
		f.Run("apply", "-auto-approve").ExpectError(want)
	}
	f.expectNoWrites()

	// A new parent may come first, and find a child that only the others may change.
	f.configure(parent("p", "Two") + parent("q", "Two") + parent("added", "Two"))
	f.Apply()
	f.ExpectNoChanges()
	f.expectDefinition("NAME_child", "Two")
	if f.Destroy(); f.definition("NAME_child") != "" {
		t.Error("the shared child was left behind")
	}
}

func TestAccATakenNameSaysHowToImport(t *testing.T) {
	f := newFixture(t, typed("a", "NAME", ""))
	f.deployElsewhere("{name: NAME, model: openai/theirs}")
	f.Run("apply", "-auto-approve").ExpectError("The name is taken", "to = agentplane_deployment.<label>", f.named(`id = "NAME"`))
	if f.expectDefinition("NAME", "openai/theirs"); len(f.Resources()) > 0 {
		t.Error("another's agent entered the state")
	}
}

func TestAccReadOnlyCredentialsTellCleanFromDrifted(t *testing.T) {
	f := newFixture(t, typed("a", "NAME_a", `instructions = "Ours."`)+manifest("b", "{name: NAME_b, model: o/m, instructions: Ours.}"))
	f.Apply()
	f.proxy.Intercept("POST *", testenv.Respond(http.StatusForbidden, `{"message":"read only"}`))
	f.redeploy("NAME_a", "Ours.", "Ours.")
	f.redeploy("NAME_b", "Ours.", "Ours.")
	f.ExpectNoChanges().ExpectNoOutput("Warning")
	f.redeploy("NAME_a", "Ours.", "Theirs.")
	f.redeploy("NAME_b", "Ours.", "Theirs.")
	f.ExpectChanges().ExpectOutput(`"Theirs." -> "Ours."`, "the server has 'Theirs.' instead of 'Ours.'")
}

func TestAccAHeaderThatTurnsSensitiveIsHiddenFromThenOn(t *testing.T) {
	config := func(argument string) string {
		return typed("a", "NAME", httpTool("t", argument+` = { Key = "hunter2" }`))
	}
	f := newFixture(t, config("headers"))
	f.Apply()
	f.proxy.Forget()
	f.configure(config("sensitive_headers"))
	f.Apply()
	f.expectNoWrites()
	f.Must("plan", "-destroy").ExpectNoOutput("hunter2")
}
