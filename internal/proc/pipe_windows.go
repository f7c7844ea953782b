package proc

import (
	"errors"
	"os"
)

// NamedPipe is for the fast runners, which do not run on Windows.
func NamedPipe(string) (*os.File, error) { return nil, errors.ErrUnsupported }
