// Package stress runs the built hook concurrently, with injected I/O faults and on costly input.
// It needs Linux, strace, prlimit, unshare and the integration build tag.
//
//	go test -tags integration ./test/stress          # scaled down
//	go test -tags integration ./test/stress -full    # 10,000 decisions, 2,000 kills, a write cut at every byte
//
// With -v it prints the time and memory that each costly input took. No test asserts a time.
package stress
