package executions_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-agentplane/internal/testenv"
	"terraform-provider-agentplane/internal/testenv/sample"
)

func TestAccBudgetGateExample(t *testing.T) {
	s := startScene(t)
	script := testenv.NewScript(t, testenv.Reply{Text: "Hi.", Usage: testenv.Usage{Input: 1_000_000, Output: 2_000_000}})
	agent := s.deploy(script)
	sample.Run(t, s.server, agent, "Go.")
	s.CopyExample("budget-gate")
	s.Setenv("TF_VAR_agents", fmt.Sprintf("[%q]", agent))
	s.Run("plan").ExpectError("A model has no price", script.Model)

	// In binary, 0.1 and twice 0.1 do not add up to 0.3.
	s.Setenv("TF_VAR_prices", fmt.Sprintf("{%q = {input = 0.1, output = 0.1}}", script.Model))
	s.Apply("-var=budget=0.31")
	expectEqual(t, s.Output("cost"), "0.3")
	s.Run("plan", "-var=budget=0.3").ExpectError("This month has cost 0.30, and the budget is 0.30. By agent: " + agent + " 0.30.")
}

func TestAccCanaryExample(t *testing.T) {
	s := startScene(t)
	s.CopyExample("canary")
	name, example := testenv.Name("support"), s.Read("agent.yaml")
	useModel := func(answer, more string) string {
		model := testenv.NewScript(t, testenv.Say(answer)).Model
		s.Write("agent.yaml", strings.NewReplacer("name: support", "name: "+name, "openai/gpt-4o", model).Replace(example)+more)
		return model
	}
	liveModel := func() string {
		var live struct{ Model string }
		s.server.Get(t, "/agent/"+name, &live)
		return live.Model
	}

	good := useModel("You have 30 days.", "")
	s.Apply()
	expectEqual(t, liveModel(), good)
	s.ExpectNoChanges()

	useModel("No idea.", "")
	for range 2 {
		s.applyThatFails("does not know the return policy. It said: No idea.")
		expectEqual(t, liveModel(), good)
	}
	useModel("30 days, darn it.", "guardrails: [{name: polite, guardrailType: regex, patterns: [darn], onFail: raise}]\n")
	s.applyThatFails("The run failed")
	expectEqual(t, liveModel(), good)

	better := useModel("30 days.", "")
	s.Apply()
	expectEqual(t, liveModel(), better)
	expectEqual(t, len(s.runsOf(name+"_candidate")), 4)
	s.Destroy()
	expectEqual(t, s.server.Do(t, http.MethodGet, "/agent/"+name, "").Status, http.StatusNotFound)
}
