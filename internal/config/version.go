package config

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// Version is a RabbitMQ series, such as 4.3, or an exact release, such as 4.3.6.
type Version string

const oldestSeries Version = "3.10"

var versionPattern = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)

func parseVersion(text string) (Version, error) {
	if !versionPattern.MatchString(text) || !semver.IsValid("v"+text) {
		return "", errors.New("want a series such as 4.3, or a release such as 4.3.6")
	}
	if !Version(text).AtLeast(oldestSeries) {
		return "", errors.New("want " + string(oldestSeries) + " or later")
	}
	return Version(text), nil
}

// Series drops the patch level.
func (v Version) Series() Version {
	return Version(strings.TrimPrefix(semver.MajorMinor("v"+string(v)), "v"))
}

// AtLeast compares versions.
func (v Version) AtLeast(other Version) bool {
	return semver.Compare("v"+string(v), "v"+string(other)) >= 0
}

// Admits says whether a broker that reports release is what v asks for.
// The empty version admits every supported series.
func (v Version) Admits(release Version) bool {
	if v == "" {
		return release.AtLeast(oldestSeries)
	}
	return v == release || v == release.Series()
}
