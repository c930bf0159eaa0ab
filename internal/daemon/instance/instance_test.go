package instance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryHostNameGivesAnInstanceOfItsOwn(t *testing.T) {
	assert.Equal(t, "build-02", fromHostname("Build-02.corp.example"))
	assert.Equal(t, "ada-s-macbook-2", fromHostname("Ada's MacBook (2).local"))
	long := strings.Repeat("a", 60)
	seen := map[string]bool{}
	for _, name := range []string{"", "---", "构建", "测试", "büro", "bäro", "10.0.0.5", "10.0.0.6", long + "1", long + "2", long[:40]} {
		instance := fromHostname(name)
		assert.Regexp(t, `^[a-z0-9][a-z0-9-]{0,38}$`, instance)
		assert.False(t, seen[instance], name)
		seen[instance] = true
	}
}

func TestOnlyAutoStandsForTheHostsName(t *testing.T) {
	for configured, want := range map[string]string{"auto": OfHost(), "Auto": OfHost(), "": "", "auto-1": "auto-1", "Build-02": "Build-02"} {
		assert.Equal(t, want, Resolve(configured))
	}
}

func TestANameThatIsSharedOrShortLivedIsWarnedOf(t *testing.T) {
	for hostname, want := range map[string]string{
		"": "no name of its own", "localhost.localdomain": "no name of its own", "(none)": "no name of its own",
		"3f9c01d2ab7e": "a container's id",
	} {
		assert.Contains(t, strings.Join(hostnameWarnings(hostname), ""), want, hostname)
	}
	assert.Empty(t, hostnameWarnings("build-02.corp.example"))
}
