//go:build !linux || !(amd64 || arm64)

package guard

import "errors"

// Install fails here.
func Install(Policy) error { return errors.ErrUnsupported }
