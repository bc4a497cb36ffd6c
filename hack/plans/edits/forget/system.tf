removed {
  from = aws_eks_fargate_profile.system

  lifecycle {
    destroy = false
  }
}
