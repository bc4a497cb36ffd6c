package standin

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func kubeletVersion(minor string) string { return "v" + minor + ".3-eks-f69f56f" }

// EC2Node returns a Ready node with the labels that every kubelet on AWS sets.
func EC2Node(ip, zone string) *corev1.Node {
	region := zone[:len(zone)-1]
	name := fmt.Sprintf("ip-%s.%s.compute.internal", strings.ReplaceAll(ip, ".", "-"), region)
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("16"),
		corev1.ResourceMemory:           resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("17573496Ki"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	now := metav1.Now()
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{
			Type:               kind,
			Status:             status,
			Reason:             reason,
			LastHeartbeatTime:  now,
			LastTransitionTime: now,
		}
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:                name,
			corev1.LabelOSStable:                "linux",
			corev1.LabelArchStable:              "amd64",
			corev1.LabelTopologyRegion:          region,
			corev1.LabelTopologyZone:            zone,
			corev1.LabelFailureDomainBetaRegion: region,
			corev1.LabelFailureDomainBetaZone:   zone,
			"beta.kubernetes.io/os":             "linux",
			"beta.kubernetes.io/arch":           "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room.DeepCopy(),
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: ip},
				{Type: corev1.NodeInternalDNS, Address: name},
			},
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion: kubeletVersion("1.34"), OperatingSystem: "linux", Architecture: "amd64",
				OSImage: "Amazon Linux 2", ContainerRuntimeVersion: "containerd://1.7.27",
			},
			Conditions: []corev1.NodeCondition{
				condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
				condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
				condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
				condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
			},
		},
	}
}

// FargateNode returns the node that Fargate makes for one pod.
func FargateNode(ip, zone string) *corev1.Node {
	node := EC2Node(ip, zone)
	node.Name = "fargate-" + node.Name
	node.Labels[ComputeType] = "fargate"
	node.Spec.Taints = []corev1.Taint{{Key: ComputeType, Value: "fargate", Effect: corev1.TaintEffectNoSchedule}}
	id := sha256.Sum256([]byte(ip))
	node.Spec.ProviderID = fmt.Sprintf("aws:///%s/%x-%x/%s", zone, id[:5], id[5:21], node.Name)
	for _, room := range []corev1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
		room[corev1.ResourceCPU] = resource.MustParse("2")
		room[corev1.ResourceMemory] = resource.MustParse("4037540Ki")
		room[corev1.ResourcePods] = resource.MustParse("1")
	}
	return node
}
