package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubectl-fargate/kubectl-fargate/hack/internal/pinned"
)

// tether becomes the program, leaving behind a watcher that kills their process
// group when stdin closes. That happens however the parent ends, even by SIGKILL.
const tether = `exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`

const (
	pollInterval = 50 * time.Millisecond
	startTimeout = 3 * time.Minute
)

type process struct {
	name   string
	stdin  io.Closer
	output tail
	exited chan struct{}
}

func startProcess(env []string, name string, args ...string) (*process, error) {
	path, err := pinned.Path(name)
	if err != nil {
		return nil, err
	}
	p := &process{name: name, exited: make(chan struct{})}
	cmd := exec.Command("/bin/sh", append([]string{"-c", tether, name, path}, args...)...)
	// Never nil: the caller's credentials and proxies must not be inherited.
	cmd.Env = append([]string{"AWS_EC2_METADATA_DISABLED=true"}, env...)
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		p.output.add(fmt.Appendln(nil, "exited:", cmd.Wait()))
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.stdin.Close() // already closed if the program has exited
	<-p.exited
}

// await polls until ready succeeds, and gives up at once if the program exits.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.exited:
			return false, errors.New("it exited")
		default:
			last = ready(ctx)
			return last == nil, nil
		}
	})
	if err != nil {
		return fmt.Errorf("start %s: %w\n%s", p.name, errors.Join(err, last), &p.output)
	}
	return nil
}

// tail keeps the end of a program's output.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) add(p []byte) {
	const keep = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keep):]
}

func (t *tail) Write(p []byte) (int, error) {
	t.add(p)
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

var portsGiven sync.Map

// freePort picks below the ephemeral range, where no outgoing connection can
// take the port before the child binds it.
func freePort() (int, error) {
	for range 100 {
		port := 10000 + rand.IntN(20000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("no free port on loopback")
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func listening(port int) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
