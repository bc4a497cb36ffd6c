package lab

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

// Main runs the body of a program that uses a lab outside `go test`, cleans up
// and exits. An interrupt ends the TB's context.
func Main(body func(TB)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	p := &program{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		body(p)
	}()
	<-done
	stop()
	for _, cleanup := range slices.Backward(p.cleanups) {
		cleanup()
	}
	os.Exit(p.status)
}

type program struct {
	ctx      context.Context
	cleanups []func()
	status   int
}

func (*program) Helper()                         {}
func (*program) Logf(format string, args ...any) { log.Printf(format, args...) }
func (p *program) Cleanup(f func())              { p.cleanups = append(p.cleanups, f) }
func (p *program) Context() context.Context      { return p.ctx }

func (p *program) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "error: "+format+"\n", args...)
	p.status = 1
	runtime.Goexit()
}

func (p *program) TempDir() string {
	dir, err := os.MkdirTemp("", "fargate-lab-")
	if err != nil {
		p.Fatalf("%v", err)
	}
	p.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			p.Logf("%v", err)
		}
	})
	return dir
}
