package credential

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

func TestAPipeOrAVariableIsNotReadAgain(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	assert.Nil(t, Source{tokenFile: config.Path(pipe)}.renewer())
	assert.Nil(t, Source{variable: "TOKEN"}.renewer())
}
