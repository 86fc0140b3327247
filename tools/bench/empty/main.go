// Command empty does nothing. Its time is the least that a hook in Go can take.
package main

func main() {}
