//go:build lab

package changes

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

// startInTerminal is start with a terminal on all three streams. It also gives the keyboard.
func startInTerminal(t *testing.T, l *lab.Lab, line string) (*running, io.Writer) {
	t.Helper()
	r := &running{t: t, l: l, cmd: l.Command(plugin, strings.Fields(line)...), done: make(chan struct{})}
	terminal, err := pty.Start(r.cmd)
	must(t, err)
	go func() {
		_, _ = io.Copy(r, terminal) // A terminal that closes ends with an error.
		r.reap()
		_ = terminal.Close()
	}()
	return r, terminal
}

func TestATerminalIsAsked(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.NoControllers, lab.NoScheduler, lab.NoStandIn)
	for _, answer := range []struct {
		keys           string
		status, writes int
	}{{"\n", 2, 0}, {"no\n", 2, 0}, {"\x03", 2, 0}, {"\x04", 2, 0}, {"y\n", 0, 2}} {
		run, keyboard := startInTerminal(t, l, "enable-logging")
		run.says("Apply this to lab in " + lab.Region + "? [y/N]")
		_, err := io.WriteString(keyboard, answer.keys)
		must(t, err)
		if run.ends(answer.status); writes(l) != answer.writes {
			t.Fatalf("after %q, the writes are %v", answer.keys, l.Kube.Writes())
		}
	}
}
