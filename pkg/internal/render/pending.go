package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// entry is pods with the same findings, shown once.
type entry struct {
	findings []v1.Finding
	owners   []v1.ObjectReference
	pods     []string
	oldest   *time.Time
	listed   map[string]bool
}

func ownerOf(item v1.Item) v1.ObjectReference { return *cmp.Or(item.Owner, &item.Object) }

// causeKey is equal for pods whose findings differ only in the pod's own name.
func causeKey(item v1.Item) string {
	key := ""
	for _, finding := range item.Findings {
		key += fmt.Sprint(finding.ID, finding.Severity, finding.Confidence, finding.Summary, finding.Remedy)
	}
	if item.Owner == nil || strings.Contains(key, item.Object.Name) {
		return fmt.Sprint(ownerOf(item)) + strings.ReplaceAll(key, item.Object.Name, "")
	}
	return key
}

func (e *entry) add(item v1.Item) {
	first := len(e.owners) == 0
	if owner := ownerOf(item); !e.listed[fmt.Sprint(owner)] {
		e.listed[fmt.Sprint(owner)], e.owners = true, append(e.owners, owner)
	}
	if item.Object.Kind == snapshot.KindPod {
		e.pods = append(e.pods, item.Object.Name)
	}
	if item.Created != nil && (e.oldest == nil || item.Created.Before(*e.oldest)) {
		e.oldest = item.Created
	}
	for i, finding := range item.Findings {
		if finding.Remedy == nil {
			continue
		}
		if first {
			e.findings[i].Remedy = &v1.Remedy{Summary: finding.Remedy.Summary}
		}
		for _, command := range finding.Remedy.Commands {
			// Reading one pod's logs or events is enough; changing one pod is not.
			looks := strings.HasPrefix(command, "kubectl describe") || strings.HasPrefix(command, "kubectl logs")
			if key := fmt.Sprint(i, command); !e.listed[key] && (first || !looks) {
				e.listed[key], e.findings[i].Remedy.Commands = true, append(e.findings[i].Remedy.Commands, command)
			}
		}
	}
}

// Pending prints why-pending's report, with one entry for each cause and its owners.
func (p *Page) Pending(report *v1.Report) {
	var entries []*entry
	byCause := map[string]*entry{}
	for _, item := range report.Items {
		if item.Note != "" {
			p.Paragraph(snapshot.Title(item.Object) + strings.TrimPrefix(item.Note, "It"))
		}
		if len(item.Findings) == 0 {
			continue
		}
		key := causeKey(item)
		if byCause[key] == nil {
			byCause[key] = &entry{findings: slices.Clone(item.Findings), listed: map[string]bool{}}
			entries = append(entries, byCause[key])
		}
		byCause[key].add(item)
	}
	for _, errors := range []bool{true, false} {
		for _, e := range entries {
			if (e.findings[0].Severity == v1.SeverityError) == errors {
				p.entry(e)
			}
		}
	}
}

func (p *Page) entry(e *entry) {
	p.Gap()
	age := ""
	if e.oldest != nil {
		age = " (" + p.age(e.oldest) + " old)"
	}
	if e.owners[0].Kind == snapshot.KindPod {
		p.Field("Pod", e.owners[0].Namespace+"/"+e.owners[0].Name+age)
	} else {
		p.Field(text.Plural(len(e.owners), "Workload"), titles(e.owners))
		if len(e.pods) > 0 {
			p.Field(text.Plural(len(e.pods), "Pod"), text.Some(e.pods, 1)+age)
		}
	}
	p.findings(e.findings, "Cause")
}

// PendingTable prints one row for each pod.
func (p *Page) PendingTable(report *v1.Report) {
	var rows [][]string
	for _, item := range report.Items {
		name, owner, confidence, summary := item.Object.Name, none, none, item.Note
		if item.Object.Kind != snapshot.KindPod {
			name = snapshot.Arg(item.Object)
		}
		if item.Owner != nil {
			owner = snapshot.Arg(*item.Owner)
		}
		if len(item.Findings) > 0 {
			confidence, summary = string(item.Findings[0].Confidence), item.Findings[0].Summary
		}
		rows = append(rows, p.namespaced(item.Object.Namespace, name, owner, orNone(item.Profile), p.age(item.Created), idsOf(item.Findings), confidence, orNone(summary)))
	}
	p.Table(p.namespaced("NAMESPACE", "NAME", "OWNER", "PROFILE", "AGE", "FINDINGS", "CONFIDENCE", "CAUSE"), rows)
}
