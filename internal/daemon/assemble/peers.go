package assemble

import (
	"cmp"
	"slices"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
	"github.com/pitcrew/pitcrew/internal/daemon/instance"
	"github.com/pitcrew/pitcrew/internal/daemon/peers"
	"github.com/pitcrew/pitcrew/profile"
)

// ReadPeers returns a document's peers with their tokens, for a command that needs nothing else of it.
// Faults in other keys are no error.
func ReadPeers(env Environment, doc *config.Document) (peers.Group, error) {
	a := assembler{env: env, secrets: env.newSecretReader(), doc: doc.Clone()}
	group := a.peerGroup()
	if a.doc.HasFault("peers") || (len(doc.Peers) > 0 && a.listenTokenHasFault()) {
		return peers.Group{}, Invalid(a.doc.Err())
	}
	return group, nil
}

// peerGroup returns this host and its peers. A peer with no token of its own is sent the token of listen.
func (a assembler) peerGroup() peers.Group {
	group := peers.Group{Name: cmp.Or(instance.Resolve(a.doc.Instance), instance.OfHost()), Listen: string(a.doc.Listen)}
	for i, peer := range a.doc.Peers {
		group.Peers = append(group.Peers, peers.Peer{URL: string(peer.URL), Token: a.peerToken(i)})
	}
	return group
}

func (a assembler) peerToken(i int) profile.Secret {
	key := a.doc.Peers.Key(i)
	own := a.doc.Peers.Token(i)
	switch {
	case a.doc.HasFault(key):
	case own.Named():
		return a.checkedSecret(own, CheckToken)
	case a.listenTokenHasFault():
	case a.doc.ListenToken().Named():
		return a.checkedSecret(a.doc.ListenToken(), CheckToken)
	default:
		a.doc.Refuse(key, "has no token: set listen_token_file to a token that all hosts share, or give this peer a url and a token_file")
	}
	return profile.Secret{}
}

// peerChanges describes how the peers of two setups differ, a line for each.
func peerChanges(before, after []peers.Peer) (all []string) {
	find := func(among []peers.Peer, url string) int {
		return slices.IndexFunc(among, func(p peers.Peer) bool { return p.URL == url })
	}
	for _, peer := range after {
		switch i := find(before, peer.URL); {
		case i < 0:
			all = append(all, "peer "+peer.URL+": added")
		case before[i].Token.Reveal() != peer.Token.Reveal():
			all = append(all, "peer "+peer.URL+": has a new token")
		}
	}
	for _, peer := range before {
		if find(after, peer.URL) < 0 {
			all = append(all, "peer "+peer.URL+": removed")
		}
	}
	return all
}
