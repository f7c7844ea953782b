//go:build unix

package proc

import (
	"os"
	"syscall"
)

// NamedPipe makes one and opens both its ends, so that neither side waits for the other to come.
func NamedPipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}
