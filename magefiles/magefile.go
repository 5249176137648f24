// quorumgate answers one question with evidence: when a RabbitMQ node dies, do I lose messages?
// Start with verify. Settings are QG_* variables or quorumgate.yaml: see docs/settings.md.
// Exit status: 0 pass, 1 inconclusive or error, 2 invalid input, 3 a guarantee was broken.
package main

import (
	//mage:import
	_ "github.com/quorumgate/quorumgate/magefiles/targets"
)
