package workspace

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	s := info.Sys().(*syscall.Stat_t)
	return s.Ctim.Nano(), s.Ino
}

func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

func clone(_, _ string) bool { return false }
