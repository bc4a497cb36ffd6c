# The defaults describe a healthy cluster. Each scenario changes a few of them.

variable "nat_gateway" { default = true }
variable "nat_route" { default = true }
variable "dns_hostnames" { default = true }
variable "deny_https" { default = false }
variable "public_subnets" { default = false }

variable "ecr_endpoint" {
  description = "none, open or closed"
  default     = "open"
}

variable "sts_endpoint" {
  description = "none, open or closed"
  default     = "none"
}

variable "trusted_service" { default = "eks-fargate-pods.amazonaws.com" }
variable "pull_policy" { default = true }
variable "access_entry" { default = true }
variable "coredns_addon" { default = true }
variable "system_profile" { default = true }
variable "staging_cluster" { default = false }
variable "team" { default = "platform" }

variable "profiles" {
  description = "The namespaces of each profile"
  type        = map(list(string))
  default     = { apps = ["shop"] }
}

variable "secret_in" {
  description = "Where the secret is used: tags, selector or policy"
  type        = set(string)
  default     = []
}

# The tests search every output for "hush".
variable "secret" {
  default   = "hush-sensitive"
  sensitive = true
}

variable "unmarked_secret" { default = "hush-unmarked" }
