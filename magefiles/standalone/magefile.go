//go:build mage

// quorumgate: when a RabbitMQ node dies, do I lose messages? Start with verify.
// Settings: QG_* variables or quorumgate.yaml (docs/settings.md).
// Exit status: 0 pass, 1 inconclusive, 2 invalid input, 3 a guarantee was broken.
package main

import (
	//mage:import
	"github.com/quorumgate/quorumgate/magefiles/targets"
)

// Aliases are other names of targets. Mage requires this type.
var Aliases = map[string]any{"stop-leader": targets.StopLeader}
