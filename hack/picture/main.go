// Command picture draws the README's picture: the start of what doctor prints for docs/example, as an SVG.
// `make golden` runs it at the repository's root, and a test in pkg/cmd fails when the picture is out of date.
package main

import (
	"errors"
	"flag"
	"fmt"
	"html"
	"log"
	"os"
	"os/exec"
	"strings"
)

const (
	picture   = "docs/doctor.svg"
	arguments = "doctor --from docs/example"
	// shownParagraphs is the summary, the table of areas and the first finding.
	shownParagraphs = 3
)

// The layout, in pixels. A character of a monospace font is about 0.6 times as wide as the font's size.
const (
	fontSize   = 14
	lineHeight = 18
	margin     = 16
	width      = 80*fontSize*61/100 + 2*margin
)

const (
	background = "#16191f"
	plain      = "#dde1e6"
	dim        = "#8d96a0"
	red        = "#ff7b72"
)

func main() {
	binary := flag.String("binary", "bin/kubectl-fargate", "the plugin to run")
	flag.Parse()
	log.SetFlags(0)
	lines, err := transcript(*binary)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(picture, []byte(draw(lines)), 0o644); err != nil {
		log.Fatal(err)
	}
}

// transcript is the command line, the start of its output, and "..." for the rest.
func transcript(binary string) ([]string, error) {
	out, err := exec.Command(binary, strings.Fields(arguments)...).CombinedOutput()
	// The example has errors, so the exit status is 1.
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != 1) {
		return nil, fmt.Errorf("%s %s: %w\n%s", binary, arguments, err, out)
	}
	paragraphs := strings.Split(strings.TrimSpace(string(out)), "\n\n")
	shown := strings.Join(paragraphs[:min(len(paragraphs), shownParagraphs)], "\n\n")
	return strings.Split("$ kubectl fargate "+arguments+"\n"+shown+"\n...", "\n"), nil
}

func draw(lines []string) string {
	var svg strings.Builder
	height := len(lines)*lineHeight + 2*margin
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="%d">`+"\n", width, height, fontSize)
	fmt.Fprintf(&svg, `<rect width="%d" height="%d" rx="8" fill="%s"/>`+"\n", width, height, background)
	for i, line := range lines {
		colour := plain
		if i == 0 || i == len(lines)-1 {
			colour = dim
		}
		// A viewer may collapse ordinary spaces, which would break the columns.
		line = strings.ReplaceAll(html.EscapeString(line), " ", "\u00a0")
		// A terminal shows this label in red.
		if rest, isError := strings.CutPrefix(line, "Error:"); isError {
			line = fmt.Sprintf(`<tspan fill="%s">Error:</tspan>%s`, red, rest)
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" fill="%s">%s</text>`+"\n", margin, margin+fontSize+i*lineHeight, colour, line)
	}
	return svg.String() + "</svg>\n"
}
