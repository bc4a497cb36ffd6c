package standin

import (
	"encoding/json"
	"maps"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WebhookConfiguration registers a Webhook served at url, as EKS does its own.
func WebhookConfiguration(url string, caBundle []byte) *registrationv1.MutatingWebhookConfiguration {
	const name = "0500-amazon-eks-fargate-mutation.amazonaws.com"
	return &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:                    name,
			ClientConfig:            registrationv1.WebhookClientConfig{URL: &url, CABundle: caBundle},
			FailurePolicy:           new(registrationv1.Ignore),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			TimeoutSeconds:          new(int32(5)),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}
}

// Webhook hands new pods that match one of the profiles to Fargate's scheduler.
func Webhook(profiles func() []Profile) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var pod corev1.Pod
		if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil ||
			json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
			http.Error(w, "not an AdmissionReview of a pod", http.StatusBadRequest)
			return
		}
		pod.Namespace = review.Request.Namespace
		response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if profile, ok := choose(profiles(), &pod); ok && !skipped(&pod) {
			patch, err := capturePatch(&pod, profile)
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
		w.Header().Set("Content-Type", "application/json")
		// This fails only when the API server has stopped listening.
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
	}
}

func skipped(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return pod.Annotations[ComputeType] == "ec2" ||
		pod.Spec.NodeName != "" ||
		pod.Spec.SchedulerName != corev1.DefaultSchedulerName && pod.Spec.SchedulerName != schedulerName ||
		owner != nil && owner.Kind == "DaemonSet"
}

func capturePatch(pod *corev1.Pod, profile string) ([]byte, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	labels := map[string]string{profileLabel: profile}
	maps.Copy(labels, pod.Labels)
	return json.Marshal([]operation{
		{"add", "/metadata/labels", labels},
		{"add", "/spec/schedulerName", schedulerName},
		{"add", "/spec/priorityClassName", "system-node-critical"},
		{"add", "/spec/priority", 2000001000},
		// Priority admission runs again, and wants the policy of the new class.
		{"add", "/spec/preemptionPolicy", corev1.PreemptLowerPriority},
	})
}
