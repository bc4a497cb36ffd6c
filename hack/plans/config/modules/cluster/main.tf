variable "name" {}
variable "subnets" {}
variable "trusted_service" { default = "eks-fargate-pods.amazonaws.com" }
variable "source_accounts" { default = [] }
variable "pull_policy" { default = true }
variable "access_entry" { default = true }
variable "coredns_addon" { default = true }
variable "tags" { default = {} }

data "aws_caller_identity" "current" {}

resource "aws_eks_cluster" "this" {
  name                          = var.name
  role_arn                      = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/cluster"
  bootstrap_self_managed_addons = false

  access_config {
    authentication_mode = "API"
  }

  vpc_config {
    subnet_ids              = var.subnets
    endpoint_private_access = true
  }
}

resource "aws_eks_addon" "coredns" {
  count        = var.coredns_addon ? 1 : 0
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "coredns"
}

data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = [var.trusted_service]
    }

    dynamic "condition" {
      for_each = var.source_accounts
      content {
        test     = "StringEquals"
        variable = "aws:SourceAccount"
        values   = [condition.value]
      }
    }
  }
}

resource "aws_iam_role" "pods" {
  name               = "${var.name}-pods"
  assume_role_policy = data.aws_iam_policy_document.trust.json
  tags               = var.tags
}

resource "aws_iam_role_policy_attachment" "pull" {
  count      = var.pull_policy ? 1 : 0
  role       = aws_iam_role.pods.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy"
}

resource "aws_eks_access_entry" "pods" {
  count         = var.access_entry ? 1 : 0
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_iam_role.pods.arn
  type          = "FARGATE_LINUX"
}

output "name" { value = aws_eks_cluster.this.name }

output "pod_execution_role" {
  value = aws_iam_role.pods.arn
  # EKS makes the access entry itself if a profile comes first.
  depends_on = [aws_eks_access_entry.pods]
}
