provider "aws" {}

locals {
  tags   = merge({ team = var.team }, contains(var.secret_in, "tags") ? { Name = var.secret } : {})
  labels = contains(var.secret_in, "selector") ? { tenant = var.secret } : {}
}

module "network" {
  source        = "./modules/network"
  nat_gateway   = var.nat_gateway
  nat_route     = var.nat_route
  dns_hostnames = var.dns_hostnames
  deny_https    = var.deny_https
  ecr_endpoint  = var.ecr_endpoint
  sts_endpoint  = var.sts_endpoint
  tags          = local.tags
}

module "cluster" {
  source          = "./modules/cluster"
  name            = "lab"
  subnets         = module.network.private_subnets
  trusted_service = var.trusted_service
  source_accounts = contains(var.secret_in, "policy") ? [var.secret] : []
  pull_policy     = var.pull_policy
  access_entry    = var.access_entry
  coredns_addon   = var.coredns_addon
  tags            = local.tags
}

module "profile" {
  source     = "./modules/profile"
  for_each   = var.profiles
  name       = each.key
  cluster    = module.cluster.name
  role       = module.cluster.pod_execution_role
  subnets    = module.network.private_subnets
  namespaces = each.value
  labels     = local.labels
  tags       = local.tags
}

resource "aws_eks_fargate_profile" "edge" {
  count                  = var.public_subnets ? 1 : 0
  fargate_profile_name   = "edge"
  cluster_name           = module.cluster.name
  pod_execution_role_arn = module.cluster.pod_execution_role
  subnet_ids             = module.network.public_subnets

  selector {
    namespace = "edge"
  }
}
