package inert

import "regexp"

// formulaStart matches where a spreadsheet would start a formula. In some languages a semicolon starts a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)

// Cell is [Flat] for a field of CSV, with an apostrophe before what a spreadsheet would take for a formula.
func Cell(text string) string { return formulaStart.ReplaceAllString(Flat(text), "$1'$2") }
