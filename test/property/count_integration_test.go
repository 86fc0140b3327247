//go:build integration

package property

// checkDivisor divides each case count. The integration run uses the full counts.
const checkDivisor = 1
