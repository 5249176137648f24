//go:build !linux

package disk

import (
	"errors"
	"os"
)

// Available refuses every other system before any of these is reached.

func nameless() (*os.File, error)       { return nil, errors.ErrUnsupported }
func attach(*os.File) (*os.File, error) { return nil, errors.ErrUnsupported }
func isOn(_, _ *os.File) (bool, error)  { return false, errors.ErrUnsupported }
func syncAll(*os.File) error            { return errors.ErrUnsupported }
func shutDown(*os.File) error           { return errors.ErrUnsupported }
func allocate(*os.File, int64) error    { return errors.ErrUnsupported }
