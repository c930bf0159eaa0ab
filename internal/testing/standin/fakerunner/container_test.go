package fakerunner

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func officialLayout(t *testing.T, toolCache string) folders {
	t.Helper()
	for _, variable := range []string{
		"RUNNER_TOOLSDIRECTORY", "AGENT_TOOLSDIRECTORY", "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY",
	} {
		t.Setenv(variable, "")
	}
	t.Setenv("RUNNER_TOOL_CACHE", toolCache)
	return layOut("/home/runner", "_work", "acme/app")
}

func TestJobContainerHasTheRunnersFoldersAndTheDockerSocket(t *testing.T) {
	c := container{Container: Container{Image: "debian"}}
	assert.Equal(t, strings.Fields(`--label l --workdir /__w/app/app --network n -e CI=true -e GITHUB_ACTIONS=true -e HOME=/github/home
		-v /var/run/docker.sock:/var/run/docker.sock
		-v /home/runner/_work:/__w
		-v /home/runner/externals:/__e:ro
		-v /home/runner/_work/_temp:/__w/_temp
		-v /home/runner/_work/_actions:/__w/_actions
		-v /opt/tools:/__t
		-v /home/runner/_work/_temp/_github_home:/github/home
		-v /home/runner/_work/_temp/_github_workflow:/github/workflow
		--entrypoint tail debian -f /dev/null`), c.createArgs("l", "n", officialLayout(t, "/opt/tools"))[3:])
}

func TestServiceHasItsNameItsPortsAndTheProxyButNoFolder(t *testing.T) {
	layout := officialLayout(t, "")
	t.Setenv("NO_PROXY", "db")
	c := container{service: "db", Container: Container{Image: "postgres", Ports: []string{"5432:5432"}, Options: []string{"--health-cmd", "pg_isready"}}}
	assert.Equal(t, strings.Fields(`--label l --network n --network-alias db -p 5432:5432 --health-cmd pg_isready
		-e CI=true -e GITHUB_ACTIONS=true -e NO_PROXY=db -e no_proxy=db postgres`), c.createArgs("l", "n", layout)[3:])
}

func TestStepInAContainerSeesItsOwnPathsAndNoValueIsAnArgument(t *testing.T) {
	layout := officialLayout(t, "")
	c := container{id: "c1", path: "/bin"}
	p := c.exec(process{
		args: []string{layout.node("node24"), layout.actions + "/main.js"},
		dir:  layout.workspace,
		env:  map[string]string{"EVENT": layout.event(), "NEAR": "/home/runner/_workshop", "TOOLS": layout.tools},
	}, []string{"/added"}, layout)
	assert.Equal(t, strings.Fields(`docker exec -i --workdir /__w/app/app -e EVENT -e NEAR -e TOOLS -e PATH=/added:/bin
		c1 /__e/node24/bin/node /__w/_actions/main.js`), p.args)
	assert.Equal(t, map[string]string{"EVENT": "/github/workflow/event.json", "NEAR": "/home/runner/_workshop", "TOOLS": "/__w/_tool"}, p.env)
}

func TestContainersAreRefusedOnlyWhereTheCgroupNamesDocker(t *testing.T) {
	require.ErrorContains(t, refuseNesting("5:cpu:/\n4:memory:/docker/0b5e\n"), "already running inside container")
	require.NoError(t, refuseNesting("0::/\n"))
	require.NoError(t, refuseNesting("0::/system.slice/docker-0b5e.scope\n"))
}
