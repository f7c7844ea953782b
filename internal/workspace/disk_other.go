//go:build !linux && !darwin

package workspace

import "io/fs"

func identity(fs.FileInfo) (changed int64, inode uint64) { return 0, 0 }

func hasOtherNames(fs.FileInfo) bool { return false }

func clone(_, _ string) bool { return false }
