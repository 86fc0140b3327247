// Package proxy tests `elicit-hook proxy` as a black box. Each test plays both the client and the server, line by line.
// With `go test -race`, the command is built with the race detector too.
package proxy
