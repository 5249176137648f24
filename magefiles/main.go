//go:build !mage

package main

// Mage generates the real main. This one keeps `go build ./...` working.
func main() {}
