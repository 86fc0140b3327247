//go:build !integration

package property

// checkDivisor divides each case count, so that the default run is short.
const checkDivisor = 3
