package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// finding prints the cause, then the evidence, then the fix.
func (p *Page) finding(finding v1.Finding, errorLabel string) {
	label := map[v1.Severity]string{v1.SeverityError: errorLabel, v1.SeverityWarning: "Warning", v1.SeverityInfo: "Note"}[finding.Severity]
	p.paintedField(label, finding.Severity, finding.Summary)
	p.Field("Finding", fmt.Sprintf("%s (%s)", finding.ID, finding.Confidence))
	if place := placeOf(finding.Location); place != "" {
		p.Field("At", place)
	}
	if len(finding.Evidence) > 0 {
		p.line("Evidence:")
	}
	for _, fact := range finding.Evidence {
		p.Bullet(fact)
	}
	if finding.Remedy == nil {
		return
	}
	const most = 8
	commands := finding.Remedy.Commands
	p.Field("Fix", finding.Remedy.Summary)
	for _, command := range commands[:min(len(commands), most)] {
		p.Command(command)
	}
	if len(commands) > most {
		p.line(fmt.Sprintf("  # and %d more; -o json has them all", len(commands)-most))
	}
}

func (p *Page) findings(findings []v1.Finding, errorLabel string) {
	var said []string
	for i, finding := range findings {
		if i > 0 {
			p.Gap()
		}
		// One message of the scheduler can confirm several findings.
		finding.Evidence = slices.DeleteFunc(slices.Clone(finding.Evidence), func(fact string) bool { return slices.Contains(said, fact) })
		said = append(said, finding.Evidence...)
		p.finding(finding, errorLabel)
	}
}

func placeOf(location *v1.Location) string {
	switch {
	case location == nil:
		return ""
	case location.File == "":
		return location.Field
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d, %s", location.File, location.Line, location.Field), ", ")
}

// shared is one finding, and the objects that have it.
type shared struct {
	finding v1.Finding
	objects []v1.ObjectReference
}

// pool merges findings that read the same.
type pool struct {
	list  []*shared
	index map[string]*shared
}

// add takes the findings of the given severities, or all of them.
func (s *pool) add(object v1.ObjectReference, findings []v1.Finding, severities ...v1.Severity) {
	if s.index == nil {
		s.index = map[string]*shared{}
	}
	for _, finding := range findings {
		if len(severities) > 0 && !slices.Contains(severities, finding.Severity) {
			continue
		}
		key := fmt.Sprint(finding.ID, finding.Summary, finding.Remedy, placeOf(finding.Location))
		if s.index[key] == nil {
			s.index[key] = &shared{finding: finding}
			s.list = append(s.list, s.index[key])
		}
		if group := s.index[key]; len(group.objects) == 0 || group.objects[len(group.objects)-1] != object {
			group.objects = append(group.objects, object)
		}
	}
}

func (p *Page) pooled(findings *pool) {
	for _, severity := range []v1.Severity{v1.SeverityError, v1.SeverityWarning, v1.SeverityInfo} {
		for _, group := range findings.list {
			if group.finding.Severity == severity {
				p.Gap()
				p.Field(text.Plural(len(group.objects), "Object"), titles(group.objects))
				p.finding(group.finding, "Error")
			}
		}
	}
}

// Findings prints a report's findings of the given severities, or all of them.
func (p *Page) Findings(report *v1.Report, severities ...v1.Severity) {
	var findings pool
	for _, item := range report.Items {
		findings.add(item.Object, item.Findings, severities...)
	}
	p.pooled(&findings)
}

func titles(objects []v1.ObjectReference) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = strings.TrimSpace(snapshot.Title(object))
	}
	return text.Some(names, 4)
}

func idsOf(findings []v1.Finding) string {
	var ids []string
	for _, finding := range findings {
		if !slices.Contains(ids, string(finding.ID)) {
			ids = append(ids, string(finding.ID))
		}
	}
	return orNone(strings.Join(ids, ","))
}

// Footer says what was silenced and what was not checked. Gaps with one cause make one entry.
func (p *Page) Footer(footer v1.Footer) {
	if len(footer.Ignored) > 0 {
		counts := map[v1.FindingID]int{}
		for _, ignored := range footer.Ignored {
			counts[ignored.ID]++
		}
		var words []string
		for _, id := range slices.Sorted(maps.Keys(counts)) {
			words = append(words, fmt.Sprintf("%s (%d)", id, counts[id]))
		}
		p.Gap()
		p.Field("Ignored", strings.Join(words, ", "))
	}
	if len(footer.NotChecked) == 0 {
		return
	}
	var causes []string
	whats, needs := map[string][]string{}, map[string][]string{}
	for _, gap := range footer.NotChecked {
		cause, rights, _ := strings.Cut(gap.Reason, ": needs ")
		if whats[cause] == nil {
			causes = append(causes, cause)
		}
		whats[cause] = append(whats[cause], gap.What)
		for right := range strings.SplitSeq(rights, ", ") {
			if right != "" && !slices.Contains(needs[cause], right) {
				needs[cause] = append(needs[cause], right)
			}
		}
	}
	p.Gap()
	p.line("Not checked:")
	for _, cause := range causes {
		entry := text.Some(whats[cause], 6) + ": " + cause
		// Someone who turned AWS off needs no list of its rights.
		if len(needs[cause]) > 0 && cause != "--no-aws" {
			entry += ". Needs " + strings.Join(needs[cause], ", ")
		}
		p.Bullet(entry)
	}
}
