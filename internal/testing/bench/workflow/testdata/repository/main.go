// Command answer prints a sum that C works out.
package main

// static int add(int a, int b) { return a + b; }
import "C"

import "fmt"

func add(a, b int) int { return int(C.add(C.int(a), C.int(b))) }

func main() { fmt.Println(add(40, 2)) }
