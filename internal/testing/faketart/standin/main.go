// Standin is the stand-in for Tart as a program of its own.
package main

import (
	"os"

	"github.com/pitcrew/pitcrew/internal/testing/faketart"
)

func main() { os.Exit(faketart.Main(os.Args[1:])) }
