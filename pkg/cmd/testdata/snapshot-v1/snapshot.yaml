apiVersion: kubectl-fargate/v1
formatVersion: 1
kind: SnapshotInfo
redacted: true
sources:
  accessEntries:
    items: 1
    read: true
  agentConfigs:
    items: 1
    read: true
  awsAuth:
    items: 1
    read: true
  cluster:
    items: 1
    read: true
  coreDNS:
    items: 1
    read: true
  cronJobs:
    items: 1
    read: true
  daemonSets:
    items: 1
    read: true
  deployments:
    items: 5
    read: true
  dhcpOptions:
    items: 1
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
  events:
    items: 6
    read: true
  fargateNodes:
    items: 3
    read: true
  fargateProfiles:
    items: 4
    read: true
  ingresses:
    read: true
  jobs:
    read: true
  karpenterPods:
    read: true
  loggingConfig:
    items: 1
    read: true
  loggingNamespace:
    items: 1
    read: true
  managedPolicies:
    items: 1
    read: true
  namespaces:
    items: 9
    read: true
  natGateways:
    items: 1
    read: true
  networkAcls:
    items: 1
    read: true
  networkInterfaces:
    items: 2
    read: true
  networkPolicies:
    items: 1
    read: true
  nodePools:
    read: true
  nodegroups:
    items: 1
    read: true
  otherNodes:
    items: 1
    read: true
  persistentVolumeClaims:
    items: 1
    read: true
  persistentVolumes:
    read: true
  podDisruptionBudgets:
    items: 2
    read: true
  podIdentityAssociations:
    read: true
  podMetrics:
    items: 2
    read: true
  pods:
    items: 10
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
    items: 5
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
    items: 2
    read: true
  serviceAccounts:
    items: 10
    read: true
  services:
    items: 3
    read: true
  simulations:
    items: 1
    read: true
  statefulSets:
    items: 1
    read: true
  storageClasses:
    items: 1
    read: true
  subnets:
    items: 3
    read: true
  vpcEndpoints:
    read: true
  vpcs:
    items: 1
    read: true
takenAt: "2026-12-25T07:45:35Z"
target:
  clusterName: lab
  context: arn:aws:eks:us-west-2:111122220001:cluster/lab
  region: us-west-2
writtenBy: kubectl-fargate/v0.1.0
