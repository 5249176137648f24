// Package config reads and validates the settings, once for each target.
package config

import (
	"path/filepath"
	"time"

	"github.com/quorumgate/quorumgate/internal/verdict"
)

// StopMode is how stopLeader stops the leader.
type StopMode string

// The stop modes.
const (
	Graceful StopMode = "graceful"
	Kill     StopMode = "kill"
)

// Timing is how quickly the brokers notice that a peer is gone.
type Timing string

// Stock is RabbitMQ's own default.
const (
	Fast  Timing = "fast"
	Stock Timing = "stock"
)

// DefaultVersion is the series that runs when neither a version nor an image is set.
const DefaultVersion Version = "4.3"

// Settings is everything that a user can set. docs/settings.md explains each.
type Settings struct {
	// Version is empty when only an image was given, which may then hold any series.
	Version  Version
	Image    string
	Nodes    int
	Name     string
	Messages int
	Stop     StopMode
	Keep     bool
	Out      string
	// Timeout is zero for the target's own default.
	Timeout time.Duration
	Seed    uint64
	Timing  Timing
	// Conf is the text of the user's rabbitmq.conf.
	Conf        string
	MaxGap      time.Duration
	Definitions string
	Privileged  bool
	// Hosts are the engines of a swarm. HostCut and HostRestore are shell commands.
	Hosts                []string
	HostCut, HostRestore string
	Baseline             string
	// Versions and Scenarios are what a gate runs. Versions is never empty.
	Versions    []Version
	Scenarios   []string
	UpgradeFrom Origin
	Shard       Shard
	Waivers     []verdict.Waiver
	Apps        []App

	// Warnings are about input that was ignored.
	Warnings []string
	// given holds the text of each setting that the user set, by its key.
	given map[string]string
}

// Dir is the folder of this cluster's state and, by default, its results.
func (s Settings) Dir() string { return filepath.Join(".quorumgate", s.Name) }
