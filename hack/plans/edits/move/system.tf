resource "aws_eks_fargate_profile" "dns" {
  fargate_profile_name   = "system"
  cluster_name           = module.cluster.name
  pod_execution_role_arn = module.cluster.pod_execution_role
  subnet_ids             = module.network.private_subnets

  selector {
    namespace = "kube-system"
  }
}

moved {
  from = aws_eks_fargate_profile.system[0]
  to   = aws_eks_fargate_profile.dns
}
