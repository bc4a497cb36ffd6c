package fixes

import (
	"fmt"
	"strings"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

// networkCases is the part of the launching stage that is about the VPC.
var networkCases = []fixCase{
	{
		id: "endpoint-blocked", alone: true, commands: inBoth,
		fault: func(s *scene) {
			s.endpoint("sts", s.PrivateSubnets[0], s.securityGroup())
			s.profile(lab.Profile{})
			s.stalled(workload{})
		},
		check: func(s *scene, finding v1.Finding) {
			commands := strings.Join(finding.Remedy.Commands, "\n")
			labtest.Contains(s.t, finding.Summary, "vpce-")
			labtest.Contains(s.t, commands, "--region "+lab.Region)
			if strings.Contains(commands, "0.0.0.0/0") {
				s.t.Errorf("the fix opens the endpoint to all: %s", commands)
			}
		},
	},
	{
		id: "no-egress", variant: "after the NAT gateway was deleted", alone: true, commands: inBoth,
		fault: func(s *scene) {
			s.Query("ec2:DeleteNatGateway", "NatGatewayId="+s.NATGateway)
			s.profile(lab.Profile{})
			s.stalled(workload{})
		},
		check: func(s *scene, finding v1.Finding) {
			labtest.Contains(s.t, finding.Summary, s.NATGateway)
		},
	},
	{id: "no-egress", variant: "with no route", alone: true, fault: func(s *scene) {
		s.isolatedProfile()
		s.stalled(workload{})
	}},
	{id: "endpoint-missing", alone: true, fault: func(s *scene) {
		s.isolatedProfile("sts")
		s.stalled(workload{image: ecrImage})
	}},
	{id: "vpc-dns", variant: "without DNS hostnames", alone: true, fault: func(s *scene) {
		s.isolatedProfile("sts", "ecr.api", "ecr.dkr", "s3")
		s.Query("ec2:ModifyVpcAttribute", "VpcId="+s.VPC, "EnableDnsHostnames.Value=false")
		s.undo(func() { s.Query("ec2:ModifyVpcAttribute", "VpcId="+s.VPC, "EnableDnsHostnames.Value=true") })
		s.stalled(workload{image: ecrImage})
	}},
	{
		id: "vpc-dns", variant: "with an unreachable server", alone: true,
		fault: func(s *scene) {
			s.isolatedProfile("sts", "ecr.api", "ecr.dkr", "s3")
			options := s.Query("ec2:CreateDhcpOptions",
				"DhcpConfiguration.1.Key=domain-name-servers", "DhcpConfiguration.1.Value.1=192.0.2.53",
				"DhcpConfiguration.2.Key=domain-name", "DhcpConfiguration.2.Value.1=corp.example")
			s.Query("ec2:AssociateDhcpOptions", "VpcId="+s.VPC, "DhcpOptionsId="+options)
			s.undo(func() { s.Query("ec2:AssociateDhcpOptions", "VpcId="+s.VPC, "DhcpOptionsId="+s.DHCPOptions) })
			s.stalled(workload{image: ecrImage})
		},
		// EC2 nodes cannot join without the domain name.
		check: func(s *scene, _ v1.Finding) {
			options := s.Values("dhcpOptionsId", "ec2:DescribeVpcs", "VpcId.1="+s.VPC)[0]
			values := s.Values("value", "ec2:DescribeDhcpOptions", "DhcpOptionsId.1="+options)
			labtest.Contains(s.t, strings.Join(values, " "), "corp.example", "AmazonProvidedDNS")
		},
	},
	{id: "api-unreachable", alone: true, fault: func(s *scene) {
		s.profile(lab.Profile{})
		s.Set(func(settings *lab.Settings) {
			settings.UpdateDelay = 0
			settings.VPCConfig.PrivateAccess = false
			settings.VPCConfig.PublicAccessCIDRs = []string{"192.0.2.0/24"}
		})
		s.stalled(workload{})
	}},
	{id: "security-group", alone: true, fault: func(s *scene) {
		s.profile(lab.Profile{})
		s.closedPodGroup()
		s.stalled(workload{})
	}},
	{id: "network-acl", alone: true, fault: func(s *scene) {
		s.profile(lab.Profile{})
		acl := s.Values("networkAclId", "ec2:DescribeNetworkAcls", "Filter.1.Name=vpc-id", "Filter.1.Value.1="+s.VPC)[0]
		entry := []string{"NetworkAclId=" + acl, "RuleNumber=50", "Egress=true"}
		s.Query("ec2:CreateNetworkAclEntry", append(entry,
			"RuleAction=deny", "CidrBlock=0.0.0.0/0", "Protocol=6", "PortRange.From=443", "PortRange.To=443")...)
		s.undo(func() { s.Query("ec2:DeleteNetworkAclEntry", entry...) })
		s.stalled(workload{})
	}},
}

// securityGroup creates a group that allows no traffic.
func (s *scene) securityGroup() string {
	group := s.Query("ec2:CreateSecurityGroup", "VpcId="+s.VPC, "GroupName="+s.namespace, "GroupDescription=closed")
	s.Query("ec2:RevokeSecurityGroupEgress", "GroupId="+group,
		"IpPermissions.1.IpProtocol=-1", "IpPermissions.1.IpRanges.1.CidrIp=0.0.0.0/0")
	return group
}

// closedPodGroup gives the namespace's new pods a security group that allows no traffic.
func (s *scene) closedPodGroup() {
	s.Apply(fmt.Sprintf(`
apiVersion: vpcresources.k8s.aws/v1beta1
kind: SecurityGroupPolicy
metadata: {name: web, namespace: %s}
spec: {podSelector: {}, securityGroups: {groupIds: [%s]}}
`, s.namespace, s.securityGroup()))
}

func (s *scene) endpoint(service, subnet, group string) {
	s.Query("ec2:CreateVpcEndpoint", "VpcId="+s.VPC, "VpcEndpointType=Interface", "PrivateDnsEnabled=true",
		"ServiceName=com.amazonaws."+lab.Region+"."+service, "SubnetId.1="+subnet, "SecurityGroupId.1="+group)
}

// isolatedProfile creates the case's profile in a new subnet with no route to the internet, and with these endpoints.
func (s *scene) isolatedProfile(services ...string) {
	subnet := s.Query("ec2:CreateSubnet", "VpcId="+s.VPC, "AvailabilityZone="+lab.Region+"a",
		fmt.Sprintf("CidrBlock=10.0.%d.%d/26", 192+s.number/4, s.number%4*64))
	table := s.Query("ec2:CreateRouteTable", "VpcId="+s.VPC)
	s.Query("ec2:AssociateRouteTable", "RouteTableId="+table, "SubnetId="+subnet)
	for _, service := range services {
		s.endpoint(service, subnet, s.ClusterSecurityGroup)
	}
	s.profile(lab.Profile{Subnets: []string{subnet}})
}
