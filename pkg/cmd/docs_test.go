package cmd_test

import (
	"flag"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/cmd"
)

var update = flag.Bool("update", false, "rewrite the examples in the docs from real output")

// pages moves to the repository's root, where the examples are run, and gives the manual.
func pages(t *testing.T) map[string]string {
	t.Helper()
	t.Chdir("../..")
	names, err := filepath.Glob("docs/*.md")
	must(t, err)
	texts := map[string]string{}
	for _, name := range append(names, "README.md") {
		text, err := os.ReadFile(name)
		must(t, err)
		texts[name] = string(text)
	}
	return texts
}

func TestExamplesShowRealOutput(t *testing.T) {
	example, count := regexp.MustCompile("(?s)```console\n\\$ kubectl fargate ([^\n]*)\n.*?```"), 0
	for name, text := range pages(t) {
		fresh := example.ReplaceAllStringFunc(text, func(block string) string {
			count++
			line := example.FindStringSubmatch(block)[1]
			out, status := run("", strings.Fields(line)...)
			want := "```console\n$ kubectl fargate " + line + "\n" + out + "```"
			if status > 1 || want != block && !*update {
				t.Errorf("%s has drifted; run make docs. With status %d:\n%s", name, status, want)
			}
			return want
		})
		if *update {
			must(t, os.WriteFile(name, []byte(fresh), 0o644))
		}
	}
	if count == 0 {
		t.Error("no example was found")
	}
}

// Command lines that need a cluster cannot be run here, but their commands and flags must exist.
func TestCommandLinesInDocsAndHelpParse(t *testing.T) {
	texts := pages(t)
	for _, command := range cmd.NewRootCommand(genericiooptions.IOStreams{}).Commands() {
		texts[command.Name()+" --help"] = command.Example
	}
	for name, text := range texts {
		commandLine := regexp.MustCompile("kubectl[ -]fargate ([a-z-]+(?: [^\n|`#<>]*)?)(?:[^_\\w]|$)")
		for _, match := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
			command, args, err := cmd.NewRootCommand(genericiooptions.IOStreams{}).Find(strings.Fields(match[1]))
			if err == nil {
				command.InitDefaultHelpFlag()
				err = command.ParseFlags(append(args, "placeholder"))
			}
			if err != nil {
				t.Errorf("%s: %s: %v", name, match[0], err)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for name, text := range texts {
		for _, match := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if name != "README.md" && !strings.Contains(texts["README.md"], "("+filepath.ToSlash(name)+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestPictureShowsRealOutput(t *testing.T) {
	svg, err := os.ReadFile("../../docs/doctor.svg")
	must(t, err)
	t.Chdir("../..")
	shown := html.UnescapeString(regexp.MustCompile("<[^>]*>").ReplaceAllString(string(svg), ""))
	line, start, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(shown, "\u00a0", " ")), "\n")
	out, _ := run("", strings.Fields(strings.TrimPrefix(line, "$ kubectl fargate "))...)
	// The picture ends with a whole paragraph, and "..." stands for the rest.
	if !strings.HasPrefix(out, strings.TrimSuffix(start, "...")+"\n") {
		t.Errorf("the picture is out of date; run make golden. It shows:\n%s\nThe output is:\n%s", start, out)
	}
}

func TestHelpGroupsCommandsAsTheManualDoes(t *testing.T) {
	_, tasks, _ := strings.Cut(pages(t)["README.md"], "| Task | Commands | Read |\n|---|---|---|\n")
	tasks, _, _ = strings.Cut(tasks, "\n\n")
	var want []string
	for row := range strings.Lines(tasks) {
		cells := strings.Split(row, "|")
		want = append(want, strings.TrimSpace(cells[1])+":")
		want = append(want, strings.Fields(strings.NewReplacer("`", "", ",", "", `\`, "").Replace(cells[2]))...)
	}
	help, _ := run("", "--help")
	help, _, _ = strings.Cut(help, "Other:")
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^(?:(\w.*:)$|  ([a-z]\S+) )`).FindAllStringSubmatch(help, -1) {
		got = append(got, match[1]+match[2])
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("--help has\n%q\nand the README has\n%q", got, want)
	}
}

func TestHelpOfEveryCheckingCommandGivesTheExitStatus(t *testing.T) {
	for _, name := range []string{"doctor", "why", "why-pending", "check", "adapt", "profiles", "coverage", "top"} {
		if help, _ := run("", name, "--help"); strings.Count(help, "Exit status: 0") != 1 {
			t.Errorf("%s --help:\n%s", name, help)
		}
	}
}
