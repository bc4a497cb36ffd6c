package files

import (
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/agents"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/coverage"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/iam"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

const redacted = "<redacted>"

// redactor keeps only the free text that some rule reads.
type redactor struct {
	snap                    *snapshot.Snapshot
	annotations, env, flags []string
}

func newRedactor(snap *snapshot.Snapshot) *redactor {
	r := &redactor{snap: snap, flags: agents.RuleFlags(), env: []string{agents.SidecarOfEnv, agents.SidecarLacksEnv, "AWS_REGION", "AWS_DEFAULT_REGION"}}
	r.annotations = []string{
		fargate.ComputeType, fargate.RoleAnnotation, fargate.CapacityAnnotation, fargate.LoggingAnnotation, fargate.PodGroupsAnnotation,
		fargate.ProvisionerAnnotation, fargate.DefaultClassAnnotation, corev1.BetaStorageClassAnnotation, coverage.KubeIAMAnnotation,
		rules.IgnoreAnnotation, rules.HookPolicyAnnotation, rules.BalancerTypeAnnotation, rules.NLBTargetAnnotation,
		rules.ALBTargetAnnotation, rules.IngressClassAnnotation,
	}
	for _, mesh := range coverage.Meshes {
		r.annotations = append(r.annotations, mesh.Switches...)
	}
	for _, agent := range agents.All() {
		r.annotations, r.env = append(r.annotations, agent.Marker.Annotation), append(r.env, agent.Marker.Env)
	}
	return r
}

// all is redacted copies of a source's objects.
func (r *redactor) all(source snapshot.Source, facts []snapshot.Fact) []snapshot.Fact {
	var kept []snapshot.Fact
	for _, fact := range facts {
		if object, copyable := fact.(runtime.Object); copyable {
			fact, _ = object.DeepCopyObject().(snapshot.Fact)
		}
		switch object := fact.(type) {
		case *corev1.ConfigMap:
			if !r.configMap(source, object) {
				continue
			}
		case *corev1.Pod:
			r.podSpec(&object.Spec)
		case *corev1.PersistentVolume:
			object.Spec.MountOptions = nil
			if csi := object.Spec.CSI; csi != nil {
				csi.VolumeAttributes = nil
			}
			if flex := object.Spec.FlexVolume; flex != nil {
				flex.Options = nil
			}
		case *storagev1.StorageClass:
			object.Parameters, object.MountOptions = nil, nil
		}
		if workload := snapshot.WorkloadOf(fact); workload != nil && workload.TemplatePath != "" && workload.Template != nil {
			r.meta(&workload.Template.ObjectMeta)
			r.podSpec(&workload.Template.Spec)
			for i := range workload.Claims {
				r.meta(&workload.Claims[i].ObjectMeta)
			}
		}
		if cron, isCron := fact.(*batchv1.CronJob); isCron {
			r.meta(&cron.Spec.JobTemplate.ObjectMeta)
		}
		if meta, isObject := fact.(metav1.Object); isObject {
			r.meta(meta)
		}
		kept = append(kept, fact)
	}
	return kept
}

func (r *redactor) meta(meta metav1.Object) {
	meta.SetManagedFields(nil)
	annotations := meta.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	for key, value := range annotations {
		if !slices.Contains(r.annotations, key) && !r.selectedLabel(key, value) {
			annotations[key] = redacted
		}
	}
}

// selectedLabel reports whether a profile asks for the annotation as a label, which label-mismatch points out.
func (r *redactor) selectedLabel(key, value string) bool {
	return slices.ContainsFunc(r.snap.Profiles.All(), func(profile *snapshot.Profile) bool {
		return slices.ContainsFunc(profile.Selectors, func(s fargate.Selector) bool { return s.Labels[key] == value })
	})
}

func (r *redactor) podSpec(spec *corev1.PodSpec) {
	for _, container := range fargate.Containers(spec) {
		for i := range container.Env {
			if variable := &container.Env[i]; variable.Value != "" && !slices.Contains(r.env, variable.Name) {
				variable.Value = redacted
			}
		}
		container.Command, container.Args = r.commandLine(container.Command), r.commandLine(container.Args)
		// Probes and hooks hold commands, headers and URLs.
		container.LivenessProbe, container.ReadinessProbe, container.StartupProbe, container.Lifecycle = nil, nil, nil, nil
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.CSI != nil:
			volume.CSI.VolumeAttributes = nil
		case volume.FlexVolume != nil:
			volume.FlexVolume.Options = nil
		case volume.GitRepo != nil: //nolint:staticcheck // Old clusters still hold it, with a URL that can have a password.
			volume.GitRepo.Repository = redacted //nolint:staticcheck // As above.
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			r.meta(&volume.Ephemeral.VolumeClaimTemplate.ObjectMeta)
		}
	}
}

// commandLine keeps the flags that rules read, each in its place.
func (r *redactor) commandLine(args []string) []string {
	kept := make([]string, len(args))
	previous := ""
	for i, argument := range args {
		var words []string
		for word := range strings.FieldsSeq(argument) {
			if name, _, _ := strings.Cut(word, "="); slices.Contains(r.flags, name) || slices.Contains(r.flags, previous) {
				words = append(words, word)
			}
			previous = word
		}
		switch {
		case rules.ListensOnKubeletPort(args, i):
			kept[i] = "--port=10250"
		case len(words) > 0:
			kept[i] = strings.Join(words, " ")
		default:
			kept[i] = redacted
		}
	}
	return kept
}

// configMap reports whether the ConfigMap is to be saved under this source.
func (r *redactor) configMap(source snapshot.Source, config *corev1.ConfigMap) bool {
	config.BinaryData = nil
	if source == snapshot.AgentConfigs {
		ref := types.NamespacedName{Namespace: config.Namespace, Name: config.Name}
		ownSource := ref.Name == "aws-auth" || ref.Name == fargate.LoggingConfigMap && ref.Namespace == fargate.LoggingNamespace
		if ownSource || !slices.Contains(coverage.ConfigRefs(r.snap), ref) {
			return false
		}
	}
	for key, value := range config.Data {
		switch {
		case source == snapshot.AgentConfigs:
			config.Data[key] = coverage.Gist(value)
		case source == snapshot.LoggingConfig && (key != "flb_log_cw" || len(value) > len("false")):
			config.Data[key] = maskLogging(value)
		case source == snapshot.AWSAuth && key != iam.MapRolesKey:
			delete(config.Data, key)
		}
	}
	return true
}

var (
	loggingEntry = regexp.MustCompile(`^(\s*)(\[\w+\]\s*$|[A-Za-z][\w.]{0,40}[ \t]+|#|)(.*)$`)
	// loggingKeys is the settings whose values rules read.
	loggingKeys = []string{
		"name", "match", "format", "region", "aws_region", "log_group_name", "auto_create_group", "log_retention_days",
		"delivery_stream", "stream", "aws_auth",
	}
)

// maskLogging blanks every value that no rule reads. Lengths, indentation and the
// use of variables stay, so that the configuration is as valid as it was.
func maskLogging(config string) string {
	lines := strings.Split(config, "\n")
	for i, line := range lines {
		parts := loggingEntry.FindStringSubmatch(line)
		value := strings.TrimSuffix(parts[3], "\r")
		if slices.Contains(loggingKeys, strings.ToLower(strings.TrimSpace(parts[2]))) {
			continue
		}
		mask := strings.Repeat("x", len(value))
		if strings.Contains(value, "${") {
			mask = "${" + mask[2:]
		}
		lines[i] = parts[1] + parts[2] + mask + parts[3][len(value):]
	}
	return strings.Join(lines, "\n")
}
