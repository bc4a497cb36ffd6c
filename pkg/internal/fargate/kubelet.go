package fargate

import "k8s.io/apimachinery/pkg/util/version"

// IsBehind reports whether a kubelet has an older minor version than the control plane. A version that is not valid
// is not behind.
func IsBehind(kubelet, controlPlane string) bool {
	running, err := version.ParseGeneric(kubelet)
	if err != nil {
		return false
	}
	current, err := version.ParseGeneric(controlPlane)
	return err == nil && running.Minor() < current.Minor()
}
