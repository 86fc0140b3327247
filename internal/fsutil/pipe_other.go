//go:build !linux

package fsutil

import "os"

// GrowPipeBuffer does nothing here, as only Linux can resize a pipe.
func GrowPipeBuffer(*os.File) {}
