package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pitcrew/pitcrew/github/githubtest"
	"github.com/pitcrew/pitcrew/internal/daemon/awake"
	"github.com/pitcrew/pitcrew/internal/testing/faketart/faketarttest"
)

func TestMain(m *testing.M) {
	faketarttest.RunIfTart()
	awake.Program = cmp.Or(os.Getenv(caffeinateVariable), awake.Program)
	testscript.Main(m, map[string]func(){
		"pitcrew": main,
		"runner": func() {
			os.Exit(githubtest.RunRunner(context.Background(), http.DefaultClient, os.Getenv("ACTIONS_RUNNER_INPUT_JITCONFIG"), os.Stdout))
		},
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// exits STATUS ARGS... runs pitcrew and checks its exit status.
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("pitcrew", args[1:]...)); ok {
				status = exit.ExitCode()
			}
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("exit status %d, want %s", status, args[0])
			}
		},
	}})
}
