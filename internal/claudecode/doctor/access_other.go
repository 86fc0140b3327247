//go:build !unix

package doctor

// isUserWritable is false where file modes do not say who can write.
func isUserWritable(string, string) bool { return false }
