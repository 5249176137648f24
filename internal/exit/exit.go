// Package exit gives errors the exit status that the process ends with.
package exit

import "errors"

// Status is part of the public contract.
type Status int

// An error with no status of its own is Inconclusive.
const (
	Inconclusive Status = 1
	Invalid      Status = 2
	// Broken means that a guarantee was broken. Nothing else ever gives it.
	Broken Status = 3
)

type statusError struct {
	error
	status Status
}

// ExitStatus is the method that Mage looks for.
func (e statusError) ExitStatus() int { return int(e.status) }

func (e statusError) Unwrap() error { return e.error }

// With gives err a status. It returns nil for nil.
func With(status Status, err error) error {
	if err == nil {
		return nil
	}
	return statusError{err, status}
}

// Has is true if err was given that status, here or by Mage, however it was wrapped since.
func Has(err error, status Status) bool {
	given, ok := errors.AsType[interface {
		error
		ExitStatus() int
	}](err)
	return ok && given.ExitStatus() == int(status)
}
