package docker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

func TestAJobSeesWhatItWouldOnAHostedRunner(t *testing.T) {
	t.Parallel()
	const script = `echo "$USER|$OMP_NUM_THREADS|$RUNNER_TOOL_CACHE"; set -- $(df -Pk /dev/shm); echo "$9 KiB"`
	for name, tc := range map[string]struct {
		opts   docker.Options
		image  standin.Options
		limits profile.Resources
		want   []string
	}{
		"by default": {
			limits: profile.Resources{CPUs: 0.5, Memory: 2 << 30},
			want:   []string{"runner|1|/opt/hostedtoolcache", "1048576 KiB"},
		},
		"with little memory, no CPU limit and a user with no name": {
			image:  standin.Options{User: "4242"},
			limits: profile.Resources{Memory: 100 << 20},
			want:   []string{"||/opt/hostedtoolcache", "65536 KiB"},
		},
		"unless the image says otherwise": {
			opts:   docker.Options{ShmSize: 8 << 20},
			image:  standin.Options{Changes: []string{"ENV USER=ci OMP_NUM_THREADS=7 AGENT_TOOLSDIRECTORY=/tools"}},
			limits: profile.Resources{CPUs: 1},
			want:   []string{"ci|7|", "8192 KiB"},
		},
		"or env does": {
			opts:   docker.Options{Env: secrets(map[string]string{"USER": "ci", "OMP_NUM_THREADS": "7", "RUNNER_TOOLSDIRECTORY": "/tools"})},
			limits: profile.Resources{CPUs: 1, Memory: 1 << 30},
			want:   []string{"ci|7|", "524288 KiB"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.opts, tc.image)
			assert.Equal(t, tc.want, f.run(f.prepare(profile.Spec{Resources: tc.limits}), script))
		})
	}
}

func TestNprocFollowsTheCPULimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, docker.Options{}, standin.Options{Programs: map[string]string{"/bin/nproc": "/usr/bin/nproc"}})
	assert.Equal(t, []string{"1"}, f.run(f.prepare(profile.Spec{Resources: profile.Resources{CPUs: 1}}), "/bin/nproc"))
}

func TestAddressesInNoProxyAreWarnedOf(t *testing.T) {
	t.Parallel()
	proxy := docker.Proxy{HTTP: profile.NewSecret("http://proxy.invalid"), NoProxy: []string{".corp.invalid"}}
	f := newFixture(t, docker.Options{Proxy: proxy}, standin.Options{})
	resolved, err := f.resolve(profile.Spec{})
	require.NoError(t, err)
	assert.NotContains(t, strings.Join(resolved.Warnings, "\n"), "no_proxy")

	proxy.NoProxy = append(proxy.NoProxy, "192.0.2.7", "198.51.100.0/24")
	resolved, err = f.reopen(docker.Options{Proxy: proxy}).resolve(profile.Spec{})
	require.NoError(t, err)
	assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "no_proxy has addresses (192.0.2.7, 198.51.100.0), which GitHub's runner ignores")
}
