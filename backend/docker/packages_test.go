package docker

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAListOfPackagesIsSortedAndHasEachOnce(t *testing.T) {
	var p problems
	assert.Equal(t, []string{"g++", "jq=1:1.7~rc1-3+b1", "libc6:i386", "make=4.*"},
		p.packages([]string{"make", "make=4.*", "libc6:i386", "g++", "jq=1:1.7~rc1-3+b1", "jq", "g++"}))
	common := p.packages([]string{"zstd=1.5", "common", "cmake", "common"})
	assert.Subset(t, common, []string{"build-essential", "cmake", "git-lfs", "zstd=1.5"})
	assert.NotContains(t, common, "zstd")
	assert.NotContains(t, common, "common")
	assert.Empty(t, p)
}

func TestOnlyTheNameOfAPackageReachesApt(t *testing.T) {
	for _, entry := range []string{"", "-y", "--purge", "sudo-", "sudo=1.9-", "Git", "a b", "jq;id", "$(id)", "./x.deb", "lib*", "?installed", "jq=", "jq:", "jq\n", "jq/sid"} {
		var p problems
		assert.Empty(t, p.packages([]string{entry}), entry)
		require.ErrorContains(t, errors.Join(p...), "is not an apt package's name", entry)
	}
	var p problems
	p.packages([]string{"jq=1.6", "jq", "jq=1.7"})
	assert.EqualError(t, errors.Join(p...), "packages has both jq=1.6 and jq=1.7: keep one")
}

func TestAnInstallationReportsHowFarItHasCome(t *testing.T) {
	log := buildLog{progressOf: aptProgress}
	for _, tc := range [][2]string{
		{`pitcrew: reading the package lists\n`, "reading the package lists"},
		{`dlstatus:3:25.1234:Retrieving file 3 of 12\nGet:3 http://mirror.invalid gcc\n`, "downloading, 25%"},
		{`(Reading database ... pmstatus:libc6:i386:40.0000:Unpacking libc6:i386 (i386)\n`, "installing, 40%: Unpacking libc6:i386 (i386)"},
	} {
		require.NoError(t, log.follow(strings.NewReader(`{"stream": "`+tc[0]+`"}`)))
		assert.Equal(t, tc[1], log.progress.Load())
	}
	assert.Equal(t, []string{"Get:3 http://mirror.invalid gcc"}, log.tail)
}
