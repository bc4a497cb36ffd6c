package rewrite

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"go.yaml.in/yaml/v3"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
)

// output is the edited document's text. The YAML encoder reindents and drops blank
// lines, so only the lines that it writes differently are spliced into the original.
func (e *editor) output() ([]byte, error) {
	wanted, err := manifest.ToJSON(e.root)
	if err != nil {
		return nil, err
	}
	original := strings.ReplaceAll(string(e.document.Text), "\r\n", "\n")
	var text string
	if e.document.IsJSON {
		text, err = indentLike(original, wanted)
	} else {
		text, err = e.yamlText(original, wanted)
	}
	if bytes.Contains(e.document.Text, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text), err
}

var firstIndent = regexp.MustCompile(`[\[{]\n([ \t]+)`)

func indentLike(original string, value json.RawMessage) (string, error) {
	start, end := strings.IndexAny(original, "[{"), strings.LastIndexAny(original, "]}")+1
	match := firstIndent.FindStringSubmatch(original)
	if match == nil {
		return original[:start] + string(value) + original[end:], nil
	}
	var out bytes.Buffer
	err := json.Indent(&out, value, "", match[1])
	return original[:start] + out.String() + original[end:], err
}

var compactList = regexp.MustCompile(`(?m)^( *)[\w-]+: *\n( *)- `)

func (e *editor) yamlText(original string, wanted json.RawMessage) (string, error) {
	list := compactList.FindStringSubmatch(original)
	compact := list == nil || list[1] == list[2]
	before, beforeErr := encodeYAML(e.document.Tree(), compact)
	after, err := encodeYAML(e.root, compact)
	if err = errors.Join(beforeErr, err); err != nil {
		return "", err
	}
	if strings.HasPrefix(original, "---") {
		after, before = "---\n"+after, "---\n"+before
	}
	if !strings.HasSuffix(original, "\n") {
		original += "\n"
	}
	for _, text := range []string{splice(lines(original), lines(before), lines(after)), after} {
		if file, err := manifest.Parse("", []byte(text)); err == nil && bytes.Equal(file.Documents[0].JSON, wanted) {
			return text, nil
		}
	}
	return "", errors.New("the edited document does not read back the same")
}

func encodeYAML(root *yaml.Node, compact bool) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	if encoder.SetIndent(2); compact {
		encoder.CompactSeqIndent()
	}
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return strings.ReplaceAll(out.String(), "!!merge <<:", "<<:"), err
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// splice applies the difference between before and after to original, of which before
// is a reformatted copy. It gives "" where a changed line cannot be found.
func splice(original, before, after []string) string {
	place := align(original, before)
	var out []string
	done := 0
	for _, hunk := range lcs.DiffLines(before, after) {
		from := -1
		switch {
		case hunk.End > hunk.Start || hunk.Start == 0:
			from = place[hunk.Start]
		case place[hunk.Start-1] >= 0:
			from = place[hunk.Start-1] + 1
		default:
			from = place[hunk.Start]
		}
		to := from
		if hunk.End > hunk.Start {
			to = place[hunk.End-1] + 1
		}
		if from < done || to < from {
			return ""
		}
		out, done = append(out, original[done:from]...), to
		for _, line := range after[hunk.ReplStart:hunk.ReplEnd] {
			// A new line moves as far as the nearest line at its depth, or above it, has.
			shift := 0
			for i := min(hunk.End, hunk.Start+1) - 1; i >= 0; i-- {
				if place[i] >= 0 && indentOf(before[i]) <= indentOf(line) && !strings.HasPrefix(strings.TrimSpace(before[i]), "#") {
					shift = indentOf(original[place[i]]) - indentOf(before[i])
					break
				}
			}
			out = append(out, strings.Repeat(" ", max(0, indentOf(line)+shift))+strings.TrimLeft(line, " "))
		}
	}
	return strings.Join(append(out, original[done:]...), "")
}

// align is the line of original that each line of before came from, or -1, and then the end.
func align(original, before []string) []int {
	bare := func(lines []string) (texts []string, numbers []int) {
		for i, line := range lines {
			if text := strings.Join(strings.Fields(line), ""); text != "" {
				texts, numbers = append(texts, text), append(numbers, i)
			}
		}
		return texts, numbers
	}
	old, oldNumbers := bare(original)
	encoded, encodedNumbers := bare(before)
	place := append(slices.Repeat([]int{-1}, len(before)), len(original))
	i, j := 0, 0
	for _, hunk := range append(lcs.DiffLines(old, encoded), lcs.Diff{Start: len(old), End: len(old), ReplStart: len(encoded)}) {
		for ; i < hunk.Start && j < hunk.ReplStart; i, j = i+1, j+1 {
			place[encodedNumbers[j]] = oldNumbers[i]
		}
		i, j = hunk.End, hunk.ReplEnd
	}
	return place
}
