provider "agentplane" {
  chidori {
    server_url = "http://localhost:8080"
  }
}

variable "release" {
  description = "The commit that the server's agents were built from."
  type        = string
}

# Replays each checkpoint once for each release.
resource "agentplane_replay_check" "triage" {
  for_each = toset(["outage", "refund"])

  checkpoint_file = "${path.module}/checkpoints/${each.key}.json"
  triggers        = { release = var.release }

  # A reviewed edit of agent.ts. The failed check prints the hash.
  accepted_source_hashes = ["fnv1a64:31db7be10fcce819"]
}

# A checkpoint from one of Chidori's SDKs holds no output.
resource "agentplane_replay_check" "from_sdk" {
  checkpoint_file = "${path.module}/checkpoints/sdk.json"
  expected_output = jsonencode({ priority = "high" })
  triggers        = { release = var.release }
}
