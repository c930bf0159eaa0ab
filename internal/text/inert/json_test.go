package inert_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

func TestAStreamedListIsWhatTheWholeOneWouldBe(t *testing.T) {
	type item map[string][]string
	all := []item{{"plain": {"a", "é"}}, {}, {"hostile": {"<\x1b\x7f\u009b\u00ad\u202e\U000e0001"}}}
	var whole strings.Builder
	for n := range len(all) + 1 {
		whole.Reset()
		require.NoError(t, inert.WriteJSON(&whole, all[:n], "<"))
		var streamed strings.Builder
		require.NoError(t, inert.WriteJSONList(&streamed, func(yield func(item, error) bool) {
			for _, each := range all[:n] {
				yield(each, nil)
			}
		}, "<"))
		assert.Equal(t, whole.String(), streamed.String())
	}
	assert.Contains(t, whole.String(), `"é"`)
	assert.Contains(t, whole.String(), `"\u003c\u001b\u007f\u009b\u00ad\u202e\udb40\udc01"`)
}

func TestAListThatFailsHalfwayIsNotValidJSON(t *testing.T) {
	var out strings.Builder
	err := inert.WriteJSONList(&out, func(yield func(string, error) bool) {
		yield(strings.Repeat("a", 10_000), nil)
		yield("", io.ErrUnexpectedEOF)
	}, "")
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.NotEmpty(t, out.String())
	assert.False(t, json.Valid([]byte(out.String())))
}
