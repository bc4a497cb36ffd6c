package rewrite

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/agents"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// Options is what adapt may fill in and change.
type Options struct {
	Region, VPC, RoleARN string
	IPTargets            bool
}

// Adaptation is the edits made to a bundle of manifests.
type Adaptation struct {
	// Edits has one line for each edit, and Warnings one for each that was asked for and not made.
	Edits, Warnings []string

	snap    *snapshot.Snapshot
	bundle  *manifest.Bundle
	options Options
	editors map[*manifest.Document]*editor
}

// target is a workload being edited.
type target struct {
	manifest.Workload
	// spec leads from the document to the pod spec.
	spec manifest.Path
}

// containers visits the containers that a manifest can have, each with its path.
func (t target) containers(visit func(manifest.Path, *corev1.Container)) {
	for field, container := range fargate.Containers(&t.Template.Spec) {
		visit(t.spec.To(manifest.ParsePath(field)[1:]...), container)
	}
}

// Adapt makes the edits that keep a workload's meaning. checked is check's report on
// the same bundle, which tells what is meant for other nodes.
func Adapt(snap *snapshot.Snapshot, bundle *manifest.Bundle, checked *v1.Report, options Options) *Adaptation {
	a := &Adaptation{snap: snap, bundle: bundle, options: options, editors: map[*manifest.Document]*editor{}}
	elsewhere := map[v1.ObjectReference]bool{}
	for _, item := range checked.Items {
		elsewhere[item.Object] = item.Verdict == v1.VerdictOtherNodes
		if options.IPTargets && slices.ContainsFunc(item.Findings, func(f v1.Finding) bool { return f.ID == rules.InstanceTargets.Kinds[0].ID }) {
			a.useIPTargets(item.Object)
		}
	}
	var targets []target
	for _, workload := range bundle.Workloads {
		t := target{workload, workload.Source.Path.To(manifest.ParsePath(workload.Field("spec"))...)}
		switch {
		case bundle.Damaged[workload.Source]:
			a.Warnings = append(a.Warnings, snapshot.Title(t.Ref)+" was left alone, as a part of it could not be read")
		case t.Ref.Kind == snapshot.KindDaemonSet:
			a.excludeFargate(t)
		case !elsewhere[t.Ref] && !fargate.OptedOut(t.Template.Annotations):
			targets = append(targets, t)
			a.dropCABundles(t)
			a.giveSettings(t)
		}
	}
	a.movePort(targets)
	a.giveRole(targets)
	return a
}

// edit gives the editor of an object's document, and logs what is about to be done with it.
func (a *Adaptation) edit(ref v1.ObjectReference, object *manifest.Object, format string, words ...any) *editor {
	a.Edits = append(a.Edits, fmt.Sprintf("%s:%d: %s: %s", object.Document.File, object.Line(""), snapshot.Arg(ref), fmt.Sprintf(format, words...)))
	if a.editors[object.Document] == nil {
		a.editors[object.Document] = newEditor(object.Document)
	}
	return a.editors[object.Document]
}

// Text is a file's text after the edits, and whether they changed it.
func (a *Adaptation) Text(file *manifest.File) (text []byte, changed bool, err error) {
	for _, document := range file.Documents {
		part := document.Text
		if e := a.editors[document]; e != nil {
			if part, err = e.output(); err != nil {
				return nil, false, fmt.Errorf("%s:%d: %w", file.Name, document.Line, err)
			}
			changed = true
		}
		text = append(text, part...)
	}
	return text, changed, nil
}

func (a *Adaptation) annotate(ref v1.ObjectReference, annotations map[string]string) {
	object := a.bundle.Objects[ref]
	e := a.edit(ref, object, "annotated %s", fargate.Pairs(annotations))
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		e.setText(object.Path.To("metadata", "annotations", key), annotations[key])
	}
}

func (a *Adaptation) useIPTargets(ref v1.ObjectReference) {
	kind := ref.Kind
	// A Service that is no load balancer is only the back end of an Ingress, and takes that annotation.
	if service, _ := a.snap.Services.Get(ref.Namespace, ref.Name); kind == "Service" && service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		kind = "Ingress"
	}
	a.annotate(ref, rules.TargetAnnotations(kind))
}

func (a *Adaptation) excludeFargate(t target) {
	if !fargate.DaemonFit(&t.Template.Spec, nil).Fits() {
		return
	}
	e := a.edit(t.Ref, t.Source, "kept it off Fargate nodes, with node affinity")
	requirement := func() *yaml.Node {
		node := e.mapping("key", fargate.Exclusion.Key, "operator", string(fargate.Exclusion.Operator), "values")
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{e.text(fargate.Exclusion.Values[0])}})
		return node
	}
	required := t.spec.To("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	terms := fargate.RequiredTerms(&t.Template.Spec)
	if len(terms) == 0 {
		e.add(required.To("nodeSelectorTerms"), e.mapping())
		e.add(required.At("nodeSelectorTerms", 0).To("matchExpressions"), requirement())
	}
	for i, term := range terms {
		if fargate.NeedsExclusion(term) {
			e.add(required.At("nodeSelectorTerms", i).To("matchExpressions"), requirement())
		}
	}
}

func (a *Adaptation) dropCABundles(t target) {
	dropped := map[string]bool{}
	var e *editor
	// Lists are walked backwards, so that an index still holds after a removal.
	for i, volume := range slices.Backward(t.Template.Spec.Volumes) {
		if fargate.IsSpareCABundle(&t.Template.Spec, &volume) {
			e = a.edit(t.Ref, t.Source, "removed volume %s, the host's CA certificates, and its mounts", volume.Name)
			e.drop(t.spec, "volumes", i)
			dropped[volume.Name] = true
		}
	}
	t.containers(func(path manifest.Path, container *corev1.Container) {
		for i, mount := range slices.Backward(container.VolumeMounts) {
			if dropped[mount.Name] {
				e.drop(path, "volumeMounts", i)
			}
		}
	})
}

func (a *Adaptation) giveSettings(t target) {
	t.containers(func(path manifest.Path, container *corev1.Container) {
		region, vpc := rules.Unset(container)
		a.give(t, path, container, region, a.options.Region)
		a.give(t, path, container, vpc, a.options.VPC)
	})
}

var scriptFlag = regexp.MustCompile(`^-[a-z]{0,4}c$`)

func (a *Adaptation) give(t target, path manifest.Path, container *corev1.Container, setting *agents.Setting, value string) {
	if setting == nil || value == "" {
		return
	}
	// A flag after a shell's script would go to the shell.
	words := slices.Concat(container.Command, container.Args)
	empty := slices.IndexFunc(container.Args, func(arg string) bool { return len(setting.Flags) > 0 && arg == setting.Flags[0]+"=" })
	_, given := agents.Flag(container, setting.Name())
	switch {
	case len(setting.Flags) > 0 && empty >= 0:
		a.edit(t.Ref, t.Source, "set %s=%s", setting.Flags[0], value).setText(path.At("args", empty), setting.Flags[0]+"="+value)
	case len(setting.Flags) > 0 && !given && !slices.ContainsFunc(words, scriptFlag.MatchString) && !slices.Contains(words, setting.Flags[0]):
		e := a.edit(t.Ref, t.Source, "added %s=%s", setting.Flags[0], value)
		e.add(path.To("args"), e.text(setting.Flags[0]+"="+value))
	case len(setting.Env) > 0:
		name := setting.Env[0]
		e := a.edit(t.Ref, t.Source, "set %s=%s", name, value)
		if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
			e.setText(path.At("env", i).To("value"), value)
		} else {
			e.add(path.To("env"), e.mapping("name", name, "value", value))
		}
	default:
		a.Warnings = append(a.Warnings, fmt.Sprintf("%s: add %s=%s to the command line of container %s by hand", snapshot.Title(t.Ref), setting.Name(), value, container.Name))
	}
}

// giveRole annotates one service account: that of the known controller, or else the only one there is.
func (a *Adaptation) giveRole(targets []target) {
	if a.options.RoleARN == "" {
		return
	}
	var controllers, others []v1.ObjectReference
	for _, t := range targets {
		ref := v1.ObjectReference{Kind: "ServiceAccount", Namespace: t.Ref.Namespace, Name: fargate.ServiceAccount(&t.Template.Spec)}
		list := &others
		if slices.ContainsFunc(t.Template.Spec.Containers, func(c corev1.Container) bool { return agents.ControllerIn(&c) != nil }) {
			list = &controllers
		}
		if a.bundle.Objects[ref] != nil && !slices.Contains(*list, ref) {
			*list = append(*list, ref)
		}
	}
	if len(controllers) == 0 {
		controllers = others
	}
	if len(controllers) != 1 {
		a.Warnings = append(a.Warnings, fmt.Sprintf("--role-arn was not used: it is for one ServiceAccount, and the workloads here have %d among the inputs", len(controllers)))
		return
	}
	account, _ := a.snap.ServiceAccounts.Get(controllers[0].Namespace, controllers[0].Name)
	switch role := account.Annotations[fargate.RoleAnnotation]; {
	case !strings.HasPrefix(role, "arn:") && role != a.options.RoleARN:
		a.annotate(controllers[0], map[string]string{fargate.RoleAnnotation: a.options.RoleARN})
	case role != a.options.RoleARN:
		a.Warnings = append(a.Warnings, fmt.Sprintf("--role-arn was not used: ServiceAccount %s has role %s already", account.Name, role))
	}
}
