variable "name" {}
variable "cluster" {}
variable "role" {}
variable "subnets" {}
variable "namespaces" {}
variable "labels" { default = {} }
variable "tags" { default = {} }

resource "aws_eks_fargate_profile" "this" {
  fargate_profile_name   = var.name
  cluster_name           = var.cluster
  pod_execution_role_arn = var.role
  subnet_ids             = var.subnets
  tags                   = var.tags

  dynamic "selector" {
    for_each = var.namespaces
    content {
      namespace = selector.value
      labels    = var.labels
    }
  }
}
