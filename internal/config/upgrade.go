package config

import (
	"fmt"
	"slices"
	"strings"
)

// Origin is what a rolling upgrade starts from: a version, or else an image.
type Origin struct {
	Version Version
	Image   string
}

func parseOrigin(text string) (o Origin, err error) {
	if versionPattern.MatchString(text) {
		o.Version, err = parseVersion(text)
	} else {
		o.Image, err = parseImage(text)
	}
	return o, err
}

// upgradesFrom lists, as each series' release notes do, the series that it can be upgraded from in place.
var upgradesFrom = map[Version][]string{
	"3.11": {"3.10"}, "3.12": {"3.11"}, "3.13": {"3.12"}, "4.0": {"3.13"}, "4.1": {"3.13", "4.0"}, "4.2": {"3.13", "4.0", "4.1"}, "4.3": {"4.2"},
}

// CheckUpgrade is an error, with the reason, unless RabbitMQ supports a rolling upgrade between the two. Either may be a series.
func CheckUpgrade(from, to Version) error {
	origins, known := upgradesFrom[to.Series()]
	var reason string
	switch {
	case from.Series() == to.Series() && (to == to.Series() || to.AtLeast(from)):
		return nil
	case !to.AtLeast(from):
		reason = "that is a downgrade"
	case !known:
		return fmt.Errorf("this quorumgate does not know which series can be upgraded to %s; use a newer one", to.Series())
	case !slices.Contains(origins, string(from.Series())):
		reason = fmt.Sprintf("%s can be reached only from %s, so go by way of that", to.Series(), strings.Join(origins, " or "))
	case from.Series() == "3.11" && from != from.Series() && !from.AtLeast("3.11.18"):
		reason = "3.12 needs 3.11.18 or later first"
	default:
		return nil
	}
	return fmt.Errorf("RabbitMQ supports no rolling upgrade from %s to %s: %s", from, to, reason)
}
