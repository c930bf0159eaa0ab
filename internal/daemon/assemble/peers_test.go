package assemble

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withPeers(t *testing.T, profiles, keys, macToken string) assembler {
	return withFiles(t, t.TempDir(), profiles+"\n"+keys, map[string]string{
		"shared": "token-of-every-host\n", "mac/token": macToken, "copy": macToken,
	})
}

const twoPeers = "listen_token_file: ~/shared\npeers: [linux, {url: mac, token_file: ~/mac/token}]"

func TestAPeerGetsItsOwnTokenOrElseThatOfListen(t *testing.T) {
	s, err := withPeers(t, "{a: }", twoPeers, "token-of-the-mac").assemble(nil)
	require.NoError(t, err)
	assert.Equal(t, "token-of-every-host", s.Group.Peers[0].Token.Reveal())
	assert.Equal(t, "token-of-the-mac", s.Group.Peers[1].Token.Reveal())

	next, err := withPeers(t, "{a: }", "peers: [{url: mac, token_file: ~/copy}, {url: arm, token_file: ~/copy}]", "the-macs-next-token").assemble(nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"peer http://mac:8484: has a new token", "peer http://arm:8484: added", "peer http://linux:8484: removed"},
		peerChanges(s.Group.Peers, next.Group.Peers))

	_, err = withPeers(t, "{a: }", "peers: [linux]", "").assemble(nil)
	require.ErrorContains(t, err, "peers has no token")
}

func TestWorkersAreGivenNoPeersToken(t *testing.T) {
	for keys, want := range map[string]string{
		"env: {A: {file: ~/mac/token}}": "env.A would give workers",
		"env: {A: {file: ~/copy}}":      "env.A would give workers",
		"docker: {mounts: ~/mac}":       "docker.mounts has",
	} {
		_, err := withPeers(t, "{a: {"+keys+"}}", twoPeers, "token-of-the-mac").assemble(nil)
		require.ErrorContains(t, err, want, keys)
	}
}

func TestACommandReadsPeersPastFaultsElsewhere(t *testing.T) {
	a := withPeers(t, "{a: {max: many}}", twoPeers, "token-of-the-mac")
	group, err := ReadPeers(a.env, a.doc)
	require.NoError(t, err)
	assert.Len(t, group.Peers, 2)

	a = withPeers(t, "{a: }", twoPeers, "short")
	_, err = ReadPeers(a.env, a.doc)
	require.ErrorContains(t, err, "peers[1].token_file must give one line")
}
