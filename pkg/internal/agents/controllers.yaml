# Controllers that call AWS. Each needs a role of its own on Fargate, and those with
# a region or vpc must be told it. The fields are those of Controller in controllers.go.
- name: AWS Load Balancer Controller
  images: [aws-load-balancer-controller, aws-alb-ingress-controller]
  region: {flags: [--aws-region], env: [AWS_REGION, AWS_DEFAULT_REGION]}
  vpc: {flags: [--aws-vpc-id, --aws-vpc-tags]}
- name: Cluster Autoscaler
  images: [cluster-autoscaler]
  provider: {flag: --cloud-provider}
  region: {env: [AWS_REGION, AWS_DEFAULT_REGION]}
- name: Karpenter
  images: [karpenter/controller, karpenter]
  region: {env: [AWS_REGION, AWS_DEFAULT_REGION]}
- name: EBS CSI controller
  images: [aws-ebs-csi-driver]
  region: {env: [AWS_REGION]}
- name: ExternalDNS
  images: [external-dns]
  provider: {flag: --provider}
