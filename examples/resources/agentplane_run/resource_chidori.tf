provider "agentplane" {
  alias = "chidori"
  chidori {}
}

# On Chidori, scripted answers and signals carry a run through its pauses.
resource "agentplane_run" "review" {
  provider = agentplane.chidori

  input   = jsonencode({ document = "Release notes for 2.0" })
  answers = ["Keep it short."]

  signal {
    name    = "review"
    payload = jsonencode({ decision = "approve" })
  }
}
