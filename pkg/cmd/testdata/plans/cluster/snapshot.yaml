apiVersion: kubectl-fargate/v1
formatVersion: 1
kind: SnapshotInfo
redacted: true
sources:
  accessEntries:
    items: 1
    read: true
  agentConfigs:
    read: true
  awsAuth:
    read: true
  cluster:
    items: 1
    read: true
  coreDNS:
    items: 1
    read: true
  cronJobs:
    read: true
  daemonSets:
    read: true
  deployments:
    items: 2
    read: true
  dhcpOptions:
    read: true
  dnsHostnames:
    items: 1
    read: true
  dnsPods:
    items: 2
    read: true
  dnsSupport:
    items: 1
    read: true
  eksQuotas:
    items: 3
    read: true
  events:
    items: 4
    read: true
  fargateNodes:
    items: 4
    read: true
  fargateProfiles:
    items: 2
    read: true
  fargateRoles:
    items: 2
    read: true
  ingressClasses:
    read: true
  ingresses:
    read: true
  jobs:
    read: true
  karpenterPods:
    read: true
  loadBalancerControllerPods:
    read: true
  logTails:
    read: true
  loggingConfig:
    read: true
  loggingNamespace:
    read: true
  managedPolicies:
    items: 1
    read: true
  metricsServerChartPods:
    read: true
  metricsServerPods:
    read: true
  mutatingWebhooks:
    items: 1
    read: true
  namespaces:
    items: 5
    read: true
  natGateways:
    items: 1
    read: true
  networkAcls:
    items: 2
    read: true
  networkInterfaces:
    items: 3
    read: true
  networkPolicies:
    read: true
  nodePools:
    read: true
  nodegroups:
    read: true
  oidcProviders:
    read: true
  otherNodes:
    read: true
  persistentVolumeClaims:
    read: true
  persistentVolumes:
    read: true
  podDisruptionBudgets:
    items: 1
    read: true
  podIdentityAssociations:
    read: true
  podMetrics:
    cause: readFailed
    detail: the metrics API is not installed
    read: false
    reason: the metrics API is not installed
  pods:
    items: 4
    read: true
  prices:
    items: 1
    read: true
  quota:
    items: 1
    read: true
  quotaUsage:
    items: 1
    read: true
  replicaSets:
    items: 2
    read: true
  replicationControllers:
    read: true
  rolePolicies:
    items: 1
    read: true
  roles:
    items: 1
    read: true
  routeTables:
    items: 3
    read: true
  securityGroupPolicies:
    read: true
  securityGroups:
    items: 3
    read: true
  serviceAccountRoles:
    read: true
  serviceAccounts:
    items: 6
    read: true
  services:
    items: 2
    read: true
  simulations:
    items: 1
    read: true
  statefulSets:
    read: true
  storageClasses:
    read: true
  subnets:
    items: 4
    read: true
  validatingWebhooks:
    read: true
  vpcEndpoints:
    items: 1
    read: true
  vpcs:
    items: 1
    read: true
takenAt: "2026-12-29T16:55:39Z"
target:
  clusterName: lab
  context: arn:aws:eks:us-west-2:111122220001:cluster/lab
  region: us-west-2
writtenBy: kubectl-fargate/v0.0.0-dev
