package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/cli/service"
)

func TestAServiceMadeUnderSudoOrGoRunIsWarnedOf(t *testing.T) {
	for _, c := range []struct{ program, user, sudoer, want string }{
		{"/usr/bin/pitcrew", "root", "", "^$"},
		{"/usr/bin/pitcrew", "ci", "ada", "^$"},
		{"/usr/bin/pitcrew", "root", "ada", "run it as ada, leave out sudo"},
		{"/tmp/go-build12/b001/exe/pitcrew", "ci", "", "install pitcrew"},
	} {
		assert.Regexp(t, c.want, strings.Join(accountWarnings(service.Manager{Program: c.program, User: c.user}, c.sudoer), "\n"))
	}
}
