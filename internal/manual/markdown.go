package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// token matches text in single quotes, or else one word.
var token = regexp.MustCompile(`'[^']+'|\S+`)

// markdown formats a doc tag or a flag's help, which cannot hold backticks. Text in single
// quotes becomes code, and so does a word that looks like a flag, a key, a path or a value.
func markdown(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if strings.HasPrefix(word, "'") {
			return code(strings.Trim(word, "'"))
		}
		bare := strings.TrimRight(word, ".,:")
		if strings.HasPrefix(bare, "--") || strings.ContainsAny(bare, "_/=*:@<[") {
			return code(bare) + word[len(bare):]
		}
		return word
	})
}

func code(text string) string { return "`" + text + "`" }

// withCommas writes 10000 as 10,000.
func withCommas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchor returns the name by which GitHub links to a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
