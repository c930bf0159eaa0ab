package inert_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pitcrew/pitcrew/internal/text/inert"
)

func TestCellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"acme/my-app@v1": "acme/my-app@v1",
		"=1+1":           "'=1+1",
		"+1":             "'+1",
		"-1":             "'-1",
		"@SUM(A1)":       "'@SUM(A1)",
		"＝1":             "'＝1",
		"\t\r=1":         "'  =1",
		"\x1b[0m=1":      "'=1",
		`a;=1;"-2`:       `a;'=1;'"-2`,
	} {
		assert.Equal(t, want, inert.Cell(text))
	}
}
