package lab

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// World identifies the AWS resources that a lab starts with.
type World struct {
	Account, ClusterARN string

	// VPC is 10.0.0.0/16, with both DNS attributes on and Amazon's resolver.
	VPC, DHCPOptions string
	// PublicSubnet is routed to the internet gateway and holds the NAT gateway.
	PublicSubnet, PublicRouteTable, InternetGateway, NATGateway string
	// PrivateSubnets are in zones a and b, and share a route to the NAT gateway.
	PrivateSubnets    []string
	PrivateRouteTable string
	// ClusterSecurityGroup allows traffic from its own members, and all outbound traffic.
	ClusterSecurityGroup string

	// ExecutionRole is the ARN of a role that Fargate can assume and pull images with.
	ExecutionRole, ExecutionRoleName string
}

// Query makes an EC2 or IAM call with parameters as in the Query API, and
// returns the ID (in IAM, the ARN) of what it created, if anything:
//
//	id := l.Query("ec2:CreateSecurityGroup", "VpcId="+l.VPC, "GroupName=closed", "GroupDescription=closed")
//	l.Query("ec2:DeleteNatGateway", "NatGatewayId="+l.NATGateway)
func (l *Lab) Query(action string, params ...string) string {
	l.t.Helper()
	root, err := l.cloud.query(l.t.Context(), action, params...)
	l.must(err)
	return createdID(action, root)
}

// Values makes a call like Query, and returns the text of every element of the reply that has the name:
//
//	ids := l.Values("vpcEndpointId", "ec2:DescribeVpcEndpoints")
func (l *Lab) Values(name, action string, params ...string) []string {
	l.t.Helper()
	root, err := l.cloud.query(l.t.Context(), action, params...)
	l.must(err)
	var values []string
	for _, found := range root.all(name) {
		values = append(values, found.Text)
	}
	return values
}

func createdID(action string, root *element) string {
	service, operation, _ := strings.Cut(action, ":")
	irregular := map[string]string{
		"CreateSecurityGroup": "groupId", "AllocateAddress": "allocationId",
		"AssociateRouteTable": "associationId", "RunInstances": "instanceId",
	}
	kind, creates := strings.CutPrefix(operation, "Create")
	switch {
	case irregular[operation] != "":
		return root.first(irregular[operation]).Text
	case !creates:
		return ""
	case service == "iam":
		return root.first("Arn").Text
	}
	return root.first(strings.ToLower(kind[:1]) + kind[1:] + "Id").Text
}

func trustPolicy(service string) string {
	return fmt.Sprintf(`AssumeRolePolicyDocument={"Version":"2012-10-17","Statement":[`+
		`{"Effect":"Allow","Principal":{"Service":%q},"Action":"sts:AssumeRole"}]}`, service)
}

func (c *cloud) buildWorld(ctx context.Context) error {
	var err error
	call := func(action string, params ...string) string {
		var root *element
		if err == nil {
			root, err = c.query(ctx, action, params...)
		}
		if err != nil {
			return ""
		}
		return createdID(action, root)
	}
	w := &c.world
	w.VPC = call("ec2:CreateVpc", "CidrBlock=10.0.0.0/16")
	vpc := "VpcId=" + w.VPC
	call("ec2:ModifyVpcAttribute", vpc, "EnableDnsHostnames.Value=true")
	w.DHCPOptions = call(
		"ec2:CreateDhcpOptions",
		"DhcpConfiguration.1.Key=domain-name-servers",
		"DhcpConfiguration.1.Value.1=AmazonProvidedDNS",
	)
	call("ec2:AssociateDhcpOptions", vpc, "DhcpOptionsId="+w.DHCPOptions)

	subnet := func(cidr, zone, table string) string {
		id := call("ec2:CreateSubnet", vpc, "CidrBlock="+cidr, "AvailabilityZone="+Region+zone)
		call("ec2:AssociateRouteTable", "RouteTableId="+table, "SubnetId="+id)
		return id
	}
	const everywhere = "DestinationCidrBlock=0.0.0.0/0"
	w.InternetGateway = call("ec2:CreateInternetGateway")
	call("ec2:AttachInternetGateway", vpc, "InternetGatewayId="+w.InternetGateway)
	w.PublicRouteTable = call("ec2:CreateRouteTable", vpc)
	call("ec2:CreateRoute", "RouteTableId="+w.PublicRouteTable, everywhere, "GatewayId="+w.InternetGateway)
	w.PublicSubnet = subnet("10.0.0.0/24", "a", w.PublicRouteTable)
	w.NATGateway = call(
		"ec2:CreateNatGateway",
		"SubnetId="+w.PublicSubnet,
		"AllocationId="+call("ec2:AllocateAddress", "Domain=vpc"),
	)
	w.PrivateRouteTable = call("ec2:CreateRouteTable", vpc)
	call("ec2:CreateRoute", "RouteTableId="+w.PrivateRouteTable, everywhere, "NatGatewayId="+w.NATGateway)
	w.PrivateSubnets = []string{
		subnet("10.0.64.0/18", "a", w.PrivateRouteTable),
		subnet("10.0.128.0/18", "b", w.PrivateRouteTable),
	}

	w.ClusterSecurityGroup = call(
		"ec2:CreateSecurityGroup",
		vpc,
		"GroupName=eks-cluster-sg-"+ClusterName,
		"GroupDescription=cluster",
	)
	call("ec2:AuthorizeSecurityGroupIngress", "GroupId="+w.ClusterSecurityGroup,
		"IpPermissions.1.IpProtocol=-1", "IpPermissions.1.Groups.1.GroupId="+w.ClusterSecurityGroup)

	w.ExecutionRoleName = "fargate-pods"
	w.ExecutionRole = call("iam:CreateRole", "RoleName="+w.ExecutionRoleName, trustPolicy(fargatePrincipal))
	call(
		"iam:AttachRolePolicy",
		"RoleName="+w.ExecutionRoleName,
		"PolicyArn=arn:aws:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy",
	)
	call("iam:CreateRole", "RoleName="+nodeRoleName, trustPolicy("ec2.amazonaws.com"))
	clusterRole := call("iam:CreateRole", "RoleName=cluster", trustPolicy("eks.amazonaws.com"))
	if err != nil {
		return err
	}

	config := VPCConfig{
		VPC: w.VPC, Subnets: append([]string(nil), w.PrivateSubnets...), ClusterSecurityGroup: w.ClusterSecurityGroup,
		SecurityGroups: []string{}, PrivateAccess: true, PublicAccess: true, PublicAccessCIDRs: []string{"0.0.0.0/0"},
	}
	c.set(func(s *Settings) { s.VPCConfig = config })
	w.ClusterARN = w.eksARN("cluster/" + ClusterName)
	create, err := eksCall(http.MethodPost, "/clusters", object{
		"name": ClusterName, "version": DefaultVersion, "roleArn": clusterRole, "resourcesVpcConfig": config,
		"kubernetesNetworkConfig": object{"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16"},
	})
	if err == nil {
		_, err = c.forward(ctx, create)
	}
	return err
}

func (w *World) eksARN(resource string) string {
	return fmt.Sprintf("arn:aws:eks:%s:%s:%s", Region, w.Account, resource)
}

// address returns the nth address of the private subnet in a zone.
func address(zone string, n int) string {
	third := 128
	if strings.HasSuffix(zone, "a") {
		third = 64
	}
	return fmt.Sprintf("10.0.%d.%d", third+n/240, 10+n%240)
}
