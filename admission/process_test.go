//go:build unix

package admission_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/admission"
)

// childDir makes the test binary play the owner "child" in the folder that it names.
const childDir = "ADMISSION_TEST_CHILD_DIR"

func TestMain(m *testing.M) {
	dir := os.Getenv(childDir)
	if dir == "" {
		m.Run()
	} else if err := playChild(context.Background(), dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// playChild syncs each State on standard input, and prints how many workers it may start.
func playChild(ctx context.Context, dir string) error {
	member, err := admission.FileLock(dir).Join(ctx, admission.JoinRequest{Owner: "child"})
	if err != nil {
		return err
	}
	fmt.Println("joined")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if lines.Text() == "hold" {
			// It starts a process of its own while it holds both locks.
			return admission.HoldLedger(ctx, dir, func() error {
				cat := exec.Command("cat")
				cat.Stdin, cat.Stdout = os.Stdin, os.Stdout
				fmt.Println("holding")
				return cat.Run()
			})
		}
		var state admission.State
		if err := json.Unmarshal(lines.Bytes(), &state); err != nil {
			return err
		}
		decision, err := member.Sync(ctx, state)
		if err != nil {
			return err
		}
		fmt.Println(decision.Grants[0].Start)
	}
	return member.Close()
}

type child struct {
	tb      testing.TB
	cmd     *exec.Cmd
	input   *os.File
	answers *bufio.Scanner
}

func startChild(tb testing.TB, dir string) *child {
	tb.Helper()
	stdin, input, err := os.Pipe()
	require.NoError(tb, err)
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	require.NoError(tb, err)
	defer stdout.Close()

	c := &child{tb: tb, cmd: exec.Command(os.Args[0]), input: input, answers: bufio.NewScanner(output)}
	c.cmd.Env, c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = append(os.Environ(), childDir+"="+dir), stdin, stdout, os.Stderr
	require.NoError(tb, c.cmd.Start())
	tb.Cleanup(func() {
		c.kill()
		input.Close()
		output.Close()
	})
	c.expect("joined")
	return c
}

func (c *child) expect(answer string) {
	c.tb.Helper()
	c.answers.Scan()
	require.Equal(c.tb, answer, c.answers.Text())
}

func (c *child) ask(line, answer string) {
	c.tb.Helper()
	_, err := fmt.Fprintln(c.input, line)
	require.NoError(c.tb, err)
	c.expect(answer)
}

func (c *child) sync(s admission.State, starts int) {
	c.tb.Helper()
	line, err := json.Marshal(s)
	require.NoError(c.tb, err)
	c.ask(string(line), fmt.Sprint(starts))
}

func (c *child) hold() {
	c.ask("hold", "holding")
	c.ask("echo", "echo")
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill() // it may be dead already
	_ = c.cmd.Wait()
}

func (c *child) suspend() {
	require.NoError(c.tb, c.cmd.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	for !status.Stopped() {
		if _, err := syscall.Wait4(c.cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil {
			require.ErrorIs(c.tb, err, syscall.EINTR)
		}
	}
}

func (c *child) resume() { require.NoError(c.tb, c.cmd.Process.Signal(syscall.SIGCONT)) }

// silence makes it look as if the child had not synced for 31 seconds.
func silence(t *testing.T, dir string) {
	t.Helper()
	then := time.Now().Add(-31 * time.Second)
	require.NoError(t, os.Chtimes(filepath.Join(dir, "child.owner"), then, then))
}

// launchSteps bring a child to each step of launching two workers, beside a
// member that has synced. They leave that member holding nothing.
var launchSteps = []struct {
	name           string
	reach          func(*child, admission.Member)
	leases, demand int
}{
	{"joined", func(*child, admission.Member) {}, 0, 0},
	{"withheld", func(c *child, member admission.Member) {
		decide(c.tb, member, claim(4, 0))
		c.sync(claim(0, 2), 0)
	}, 0, 2},
	{"granted", func(c *child, _ admission.Member) { c.sync(claim(0, 2), 2) }, 2, 0},
	{"started", func(c *child, _ admission.Member) {
		c.sync(claim(0, 2), 2)
		c.sync(claim(2, 0), 0)
	}, 2, 0},
	{"released", func(c *child, _ admission.Member) {
		c.sync(claim(0, 2), 2)
		c.sync(claim(0, 0), 0)
	}, 0, 0},
}

func TestKilledProcessLosesItsDemandAndKeepsItsLeases(t *testing.T) {
	for _, step := range launchSteps {
		t.Run(step.name, func(t *testing.T) {
			dir := t.TempDir()
			member, c := join(t, admission.FileLock(dir), "parent"), startChild(t, dir)
			step.reach(c, member)
			c.kill()
			decision := decide(t, member, claim(0, 4))
			assert.Equal(t, 4-step.leases, decision.Grants[0].Start)
			if step.leases == 0 {
				assert.Empty(t, decision.Warnings)
			} else {
				assert.Equal(t, []string{"owner child is not running, and its workers (2 of build) still count against the budget: " +
					"start it again, or once they are gone run `pitcrew admission forget child`"}, decision.Warnings)
			}

			c = startChild(t, dir)
			assert.Equal(t, 4-step.leases, starts(t, member), "the next process has not asked for anything")
			c.sync(claim(0, 0), 0)
			assert.Equal(t, 4, starts(t, member))
		})
	}
}

func TestSuspendedProcessLosesItsDemandInTimeAndKeepsItsLeases(t *testing.T) {
	for _, step := range launchSteps {
		t.Run(step.name, func(t *testing.T) {
			dir := t.TempDir()
			member, c := join(t, admission.FileLock(dir), "parent"), startChild(t, dir)
			step.reach(c, member)
			c.suspend()
			assert.Equal(t, 4-step.leases-step.demand, starts(t, member))

			silence(t, dir)
			decision := decide(t, member, claim(0, 4))
			assert.Equal(t, 4-step.leases, decision.Grants[0].Start)
			if step.leases > 0 {
				assert.Equal(t, []string{"owner child is not answering, and its workers (2 of build) still count against the budget: resume or restart it"}, decision.Warnings)
			}
			require.ErrorContains(t, admission.Forget(t.Context(), dir, "child"), "owner child is running")

			c.resume()
			c.sync(claim(step.leases, 2), 0)
			assert.Equal(t, 2, starts(t, member), "it has its share again")
		})
	}
}

func TestProcessThatHoldsTheLedgerStopsOthersUntilItDies(t *testing.T) {
	dir := t.TempDir()
	c := startChild(t, dir)
	c.sync(claim(0, 1), 1)
	c.hold()
	c.suspend()

	member := join(t, admission.FileLock(dir), "parent")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := member.Sync(ctx, claim(0, 4))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, "another process holds it, and may be suspended")

	c.kill()
	assert.Equal(t, 3, starts(t, member))
}

func TestChildProcessInheritsNoLock(t *testing.T) {
	dir := t.TempDir()
	c := startChild(t, dir)
	c.sync(claim(0, 1), 1)
	c.hold()
	c.kill()
	c.ask("its child lives", "its child lives")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, admission.Forget(ctx, dir, "child"), "both locks are free")
}

func TestDeathWakesAWaitingProcess(t *testing.T) {
	dir := t.TempDir()
	member, c := join(t, admission.FileLock(dir), "parent"), startChild(t, dir)
	reserving := claim(0, 0)
	reserving.Policies[0].Reserved = 4
	c.sync(reserving, 0)
	require.Zero(t, starts(t, member))
	c.kill()
	<-member.Changed()
	assert.Equal(t, 4, starts(t, member))
}

func TestLostLedgerStartsNothingUntilEveryProcessHasReported(t *testing.T) {
	for name, lose := range map[string]func(dir string) error{
		"the ledger":       func(dir string) error { return os.Remove(filepath.Join(dir, "ledger.json")) },
		"the whole folder": os.RemoveAll,
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			member, c := join(t, admission.FileLock(dir), "parent"), startChild(t, dir)
			c.sync(claim(0, 3), 3)
			decide(t, member, claim(0, 0))
			c.suspend()
			require.NoError(t, lose(dir))

			for range 2 {
				decision := decide(t, member, claim(0, 4))
				assert.Zero(t, decision.Grants[0].Start)
				assert.Equal(t, admission.Unaccounted, decision.Grants[0].Withheld.Reason)
				assert.Equal(t, []string{"no worker starts until these owners have reported what they use: child"}, decision.Warnings)
			}
			c.resume()
			c.sync(claim(3, 0), 0)
			assert.Equal(t, 1, starts(t, member))
			require.ErrorContains(t, admission.Forget(t.Context(), dir, "child"), "is running", "it holds its lock again")
		})
	}
}

// BenchmarkWakeUp times a release in one process until another has been granted its place.
func BenchmarkWakeUp(b *testing.B) {
	dir := b.TempDir()
	member, c := join(b, admission.FileLock(dir), "parent"), startChild(b, dir)
	var worst time.Duration
	for b.Loop() {
		b.StopTimer()
		c.sync(claim(4, 0), 0)
		require.Zero(b, starts(b, member))
		b.StartTimer()
		released := time.Now()
		c.sync(claim(0, 0), 0)
		for granted := 0; granted == 0; granted = starts(b, member) {
			<-member.Changed()
		}
		worst = max(worst, time.Since(released))
	}
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}
