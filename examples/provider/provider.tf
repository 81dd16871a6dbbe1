variable "conductor_secret" {
  type      = string
  ephemeral = true
}

provider "agentplane" {
  conductor {
    server_url  = "https://conductor.example.com/api"
    auth_key    = "terraform"
    auth_secret = var.conductor_secret
  }
}

provider "agentplane" {
  alias = "chidori"

  chidori {
    server_url = "http://localhost:8081" # the key comes from CHIDORI_API_KEY
  }
}
