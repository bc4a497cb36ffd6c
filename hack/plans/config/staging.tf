# A second cluster from the same modules, in a VPC that has no internet access.

module "staging_network" {
  source      = "./modules/network"
  count       = var.staging_cluster ? 1 : 0
  nat_gateway = false
}

module "staging_cluster" {
  source  = "./modules/cluster"
  count   = var.staging_cluster ? 1 : 0
  name    = "staging"
  subnets = module.staging_network[0].private_subnets
}

module "staging_profile" {
  source     = "./modules/profile"
  count      = var.staging_cluster ? 1 : 0
  name       = "everything"
  cluster    = module.staging_cluster[0].name
  role       = module.staging_cluster[0].pod_execution_role
  subnets    = module.staging_network[0].private_subnets
  namespaces = ["*"]
}
