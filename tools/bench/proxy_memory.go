package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	maxProxyMebibytes = 40
	// maxMemoryGrowth is the largest ratio allowed between the memory after all calls and after a tenth of them.
	maxMemoryGrowth = 1.1
)

func (b *bench) measureProxyMemory(serverCommand []string) {
	fmt.Printf("\n### Resident MiB of the proxy and its workers\n\nOf 100 calls, one has a form, and 49 are tested by a `when`.\n\n")
	fmt.Printf("| Job | At the start | After %d calls | After %d | Target |\n|---|--:|--:|--:|---|\n", b.callCount/10, b.callCount)
	for _, target := range proxyTargets {
		for _, revision := range []string{statelessRevision, handshakeRevision} {
			for _, build := range b.builds {
				row := &job{name: fmt.Sprintf("%d rules, MCP %s", target.ruleCount, revision), build: build.name}
				proxy := b.openProxy(build.path, target.ruleCount, revision, serverCommand)
				initial := proxy.readResidentMebibytes(serverCommand[0])
				proxy.sendMixedCalls(b.callCount / 10)
				warm := proxy.readResidentMebibytes(serverCommand[0])
				proxy.sendMixedCalls(b.callCount - b.callCount/10)
				final := proxy.readResidentMebibytes(serverCommand[0])

				sizeGoal := b.evaluateGoal(row, target.level, fmt.Sprintf("%d MiB", maxProxyMebibytes), max(initial, warm, final) <= maxProxyMebibytes)
				growthGoal := b.evaluateGoal(row, target.level, fmt.Sprintf("%g× growth (is %.2f)", maxMemoryGrowth, final/warm), final/warm <= maxMemoryGrowth)
				fmt.Printf("| %s | %.1f | %.1f | %.1f | %s; %s |\n", row.formatLabel(), initial, warm, final, sizeGoal, growthGoal)
			}
		}
	}
}

func (c *connection) sendMixedCalls(callCount int) {
	for i := range callCount {
		switch {
		case i%100 == 0:
			c.measureCall(formCall)
		case i%2 == 0:
			c.measureCall(guardedCall)
		default:
			c.measureCall(plainCall)
		}
	}
}

// readResidentMebibytes sums the resident sets of the process and its children, except serverProgram.
// Pages that they share count once for each process, so it is an upper bound.
func (c *connection) readResidentMebibytes(serverProgram string) float64 {
	processes, err := exec.CommandContext(c.ctx, "ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "rss=", "-o", "comm=").Output()
	c.requireNoError(err)
	totalKibibytes := 0
	for line := range strings.Lines(string(processes)) {
		var pid, parentPID, kibibytes int
		_, err := fmt.Sscan(line, &pid, &parentPID, &kibibytes)
		c.requireNoError(err)
		isServer := strings.HasSuffix(line, filepath.Base(serverProgram)+"\n")
		if pid == c.process.Pid || parentPID == c.process.Pid && !isServer {
			totalKibibytes += kibibytes
		}
	}
	return float64(totalKibibytes) / 1024
}
