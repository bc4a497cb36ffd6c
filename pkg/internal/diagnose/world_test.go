package diagnose_test

import (
	"fmt"
	"strings"
)

// These write changes to filestest's cluster, where it is noon and profile apps takes namespace shop.

func all(documents ...string) string { return strings.Join(documents, "\n---\n") }

// pod is an hour old. Each argument is further fields, which replace the usual ones.
func pod(meta, spec, status string) string {
	join := func(usual, more string) string { return strings.TrimSuffix(usual+", "+more, ", ") }
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {%s}, status: {%s}}",
		join(`name: web, namespace: shop, creationTimestamp: "2026-06-01T11:00:00Z"`, meta),
		join("containers: [{name: app, image: app, resources: {requests: {cpu: 250m}}}]", spec), join("phase: Pending", status))
}

// taken is a pod that profile apps has taken.
func taken(meta, spec, status string) string {
	return pod("labels: {eks.amazonaws.com/fargate-profile: apps, app: web}, "+meta, "schedulerName: fargate-scheduler, "+spec, status)
}

func running(meta, spec string) string {
	return taken(meta, "nodeName: fargate-1, "+spec, `phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: agent, ready: true}]`)
}

// waits is a pod with a node, whose container waits for that reason.
func waits(image, reason string) string {
	return taken("", "nodeName: fargate-1, "+container("image: "+image), "containerStatuses: [{name: app, state: {waiting: {reason: "+reason+"}}}]")
}

func container(fields string) string { return "containers: [{name: app, image: app, " + fields + "}]" }

func event(reason, message string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: %s, message: %q,`+
		` lastTimestamp: "2026-06-01T11:59:00Z", involvedObject: {kind: Pod, name: web}}`, reason, message)
}

func said(message string) string { return event("FailedScheduling", message) }

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: shop}, %s}", apiVersion, kind, name, fields)
}

func workload(kind, name, spec string) string {
	apiVersion := "apps/v1"
	if kind == "Job" {
		apiVersion = "batch/v1"
	}
	return object(apiVersion, kind, name, "spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: 250m}}}], "+spec+"}}}")
}

func ownedBy(kind, name string) string {
	return "ownerReferences: [{kind: " + kind + ", name: " + name + ", controller: true}]"
}

func profile(fields string) string {
	return "fargateProfile: {fargateProfileName: apps, status: ACTIVE, podExecutionRoleArn: 'arn:aws:iam::111122223333:role/pods', subnets: [subnet-a]," +
		" selectors: [{namespace: shop}, {namespace: kube-system}], " + fields + "}"
}

func freeAddresses(n int) string {
	return fmt.Sprintf("Subnets: [{SubnetId: subnet-a, VpcId: vpc-1, CidrBlock: 10.0.1.0/24, AvailableIpAddressCount: %d}]", n)
}

func claimOn(driver string) string {
	return all(object("v1", "PersistentVolumeClaim", "data", "spec: {volumeName: disk}, status: {phase: Bound}"),
		object("v1", "PersistentVolume", "disk", "spec: {csi: {driver: "+driver+"}}"))
}

func logging(output string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: aws-logging, namespace: aws-observability}, data: {output.conf: %q}}", output)
}

const (
	claim      = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	blanket    = "tolerations: [{operator: Exists}]"
	optOut     = "annotations: {eks.amazonaws.com/compute-type: ec2}"
	refusal    = "Pod not supported on Fargate: "
	ecrImage   = "111122223333.dkr.ecr.us-east-2.amazonaws.com/app"
	ec2Node    = "{apiVersion: v1, kind: Node, metadata: {name: ip-1, labels: {eks.amazonaws.com/nodegroup: ec2}}, status: {addresses: [{type: InternalIP, address: 10.0.2.7}]}}"
	noRoute    = "RouteTables: [{RouteTableId: rtb-a, VpcId: vpc-1, Associations: [{SubnetId: subnet-a}]}]"
	noAuth     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: aws-auth, namespace: kube-system}}"
	noRights   = "RoleDetailList: [{RoleName: pods}]"
	apiMode    = "cluster: {name: test, accessConfig: {authenticationMode: API}, resourcesVpcConfig: {subnetIds: [subnet-b], clusterSecurityGroupId: sg-cluster, endpointPrivateAccess: true}}"
	closedSTS  = "VpcEndpoints: [{VpcEndpointId: vpce-1, VpcId: vpc-1, ServiceName: com.amazonaws.us-east-2.sts, State: available, PrivateDnsEnabled: true, SubnetIds: [subnet-a], Groups: [{GroupId: sg-closed}]}]\nSecurityGroups: [{GroupId: sg-closed}]"
	noProfiles = "fargateProfileNames: [apps, undescribed]"
)

const targets = "alb.ingress.kubernetes.io/target-type: "

// behindIngress is an Ingress and its Service, with these annotations.
func behindIngress(ofIngress, ofService string) string {
	return all(object("networking.k8s.io/v1", "Ingress", "web, annotations: {"+ofIngress+"}", "spec: {defaultBackend: {service: {name: web}}}"),
		object("v1", "Service", "web, annotations: {"+ofService+"}", "spec: {selector: {app: web}}"))
}

var mounting = taken("", "nodeName: fargate-1, volumes: [{name: settings, configMap: {}}, {name: data, persistentVolumeClaim: {claimName: data}}]", "")

// privateVPC has no way out, but every endpoint that a launch needs.
var privateVPC = func() string {
	world := noRoute + "\nVpcEndpoints:"
	for _, service := range []string{"sts", "ecr.api", "ecr.dkr", "s3"} {
		world += fmt.Sprintf("\n- {VpcEndpointId: vpce-%[1]s, VpcId: vpc-1, ServiceName: com.amazonaws.us-east-2.%[1]s, State: available,"+
			" PrivateDnsEnabled: true, SubnetIds: [subnet-a], Groups: [{GroupId: sg-cluster}]}", service)
	}
	return world
}()
