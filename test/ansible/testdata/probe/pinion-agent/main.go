// A binary for the probe to ship.
package main

func main() {}
