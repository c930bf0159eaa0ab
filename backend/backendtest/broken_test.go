package backendtest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/internal/testing/conformance"
	"github.com/pitcrew/pitcrew/profile"
)

// Each of these breaks one rule.
type (
	destroyLeavesPrepare   struct{ *Memory }
	destroyWaitsForPrepare struct{ *Memory }
	destroyRefusesMissing  struct{ *Memory }
	launchWaitsForExit     struct{ *Memory }
	launchLeaksConfig      struct{ *Memory }
	hooksHaveNoTimeout     struct{ *Memory }
	waitIgnoresContext     struct{ *Memory }
	outputComesAtExit      struct{ *Memory }
	outputNeverEnds        struct{ *Memory }
	outputIgnoresCursor    struct{ *Memory }
	listIgnoresOwner       struct{ *Memory }
	listOmitsExited        struct{ *Memory }
	stopNeverKills         struct{ *Memory }
)

func isPreparing(w backend.Worker) bool { return w.Phase == backend.Preparing }

func (b destroyLeavesPrepare) Prepare(ctx context.Context, req backend.Request) error {
	err := b.Memory.Prepare(ctx, req)
	if req.Spec.Preinstall.Script == forever {
		<-ctx.Done()
	}
	return err
}

func (b destroyWaitsForPrepare) Destroy(ctx context.Context, name string) error {
	if slices.ContainsFunc(b.Workers(), isPreparing) {
		<-ctx.Done()
	}
	return b.Memory.Destroy(ctx, name)
}

func (b destroyRefusesMissing) Destroy(ctx context.Context, name string) error {
	if len(b.Workers()) == 0 {
		return backend.ErrNotFound
	}
	return b.Memory.Destroy(ctx, name)
}

func (b launchWaitsForExit) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	launchErr := b.Memory.Launch(ctx, req, jit)
	_, waitErr := b.Wait(ctx, req.Name)
	return errors.Join(launchErr, waitErr)
}

func (b launchLeaksConfig) Launch(ctx context.Context, req backend.Request, jit profile.Secret) error {
	if err := b.Memory.Launch(ctx, req, jit); err != nil {
		return fmt.Errorf("launch with %s: %w", jit.Reveal(), err)
	}
	return nil
}

func (b hooksHaveNoTimeout) Prepare(ctx context.Context, req backend.Request) error {
	req.Spec.Preinstall.Timeout = 0
	return b.Memory.Prepare(ctx, req)
}

func (b waitIgnoresContext) Wait(ctx context.Context, name string) (backend.Exit, error) {
	return b.Memory.Wait(context.WithoutCancel(ctx), name)
}

func (b outputComesAtExit) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	_, _ = b.Wait(ctx, req.Name)
	return b.Memory.Output(ctx, req)
}

func (b outputNeverEnds) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return func(yield func(backend.Line, error) bool) {
		b.Memory.Output(ctx, req)(yield)
		<-ctx.Done()
	}
}

func (b outputIgnoresCursor) Output(ctx context.Context, req backend.OutputRequest) iter.Seq2[backend.Line, error] {
	return b.Memory.Output(ctx, backend.OutputRequest{Name: req.Name})
}

func (b listIgnoresOwner) List(context.Context, string) ([]backend.Worker, error) {
	return b.Workers(), nil
}

func (b listOmitsExited) List(ctx context.Context, owner string) ([]backend.Worker, error) {
	workers, err := b.Memory.List(ctx, owner)
	return slices.DeleteFunc(workers, func(w backend.Worker) bool { return w.Phase == backend.Exited }), err
}

func (b stopNeverKills) Stop(ctx context.Context, name string, _ time.Duration) error {
	return b.Memory.Stop(ctx, name, 24*time.Hour)
}

// firstFailure runs the suite on the fake clock, and checks that it ends soon.
func firstFailure(t *testing.T, opts MemoryOptions, wrap func(*Memory) backend.Backend) (failure string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		opts.Hook = Interpret
		memory := NewMemory(opts)
		defer memory.Close()
		began := time.Now()
		failure = conformance.FirstFailure(t, checks(Subject{Open: func(*testing.T) backend.Backend { return wrap(memory) }}))
		assert.Less(t, time.Since(began), 90*time.Second)
	})
	return failure
}

func TestABrokenRuleFailsSoonAndNamesItself(t *testing.T) {
	for _, c := range []struct {
		rule string
		wrap func(*Memory) backend.Backend
	}{
		{"Destroy interrupts a Prepare", func(m *Memory) backend.Backend { return destroyLeavesPrepare{m} }},
		{"Destroy interrupts a Prepare", func(m *Memory) backend.Backend { return destroyWaitsForPrepare{m} }},
		{"does not exist is no error", func(m *Memory) backend.Backend { return destroyRefusesMissing{m} }},
		{"returns once the runner has its config", func(m *Memory) backend.Backend { return launchWaitsForExit{m} }},
		{"No error holds the JIT config", func(m *Memory) backend.Backend { return launchLeaksConfig{m} }},
		{"outlasts its Timeout", func(m *Memory) backend.Backend { return hooksHaveNoTimeout{m} }},
		{"It ends Wait and Output", func(m *Memory) backend.Backend { return waitIgnoresContext{m} }},
		{"output as it appears", func(m *Memory) backend.Backend { return outputComesAtExit{m} }},
		{"ends once the worker has exited", func(m *Memory) backend.Backend { return outputNeverEnds{m} }},
		{"Cursor resumes the output", func(m *Memory) backend.Backend { return outputIgnoresCursor{m} }},
		{"and no other", func(m *Memory) backend.Backend { return listIgnoresOwner{m} }},
		{"exited ones too", func(m *Memory) backend.Backend { return listOmitsExited{m} }},
		{"still running after grace", func(m *Memory) backend.Backend { return stopNeverKills{m} }},
	} {
		t.Run(fmt.Sprintf("%T", c.wrap(nil)), func(t *testing.T) {
			assert.Regexp(t, "^broken rule: .*"+c.rule, firstFailure(t, MemoryOptions{}, c.wrap))
		})
	}
}

func TestNoMethodCanHangTheSuite(t *testing.T) {
	for _, method := range []string{"Prepare", "Launch", "Wait", "Output", "List", "Destroy", "Park", "Unpark", "Stop"} {
		t.Run(method, func(t *testing.T) {
			hang := func(ctx context.Context, call Call) error {
				if call.Method == method {
					<-ctx.Done()
				}
				return ctx.Err()
			}
			failure := firstFailure(t, MemoryOptions{Intercept: hang}, func(m *Memory) backend.Backend { return m })
			assert.Regexp(t, "^broken rule: .+\ngave up .* waiting for "+method, failure)
		})
	}
}
