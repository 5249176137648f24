package engine

import (
	"context"
	"errors"
	"net/netip"
	"strings"

	"github.com/docker/docker/api/types/network"
)

// ErrSubnetTaken means that another network overlaps the subnet asked for.
var ErrSubnetTaken = errors.New("the subnet is taken")

// NetworkSpec describes a bridge network with no way out of the host.
type NetworkSpec struct {
	Name   string
	Labels Labels
	// A network with a Subnet is internal, and its containers have fixed
	// addresses. One without gets any subnet, and can publish ports.
	Subnet netip.Prefix
}

// CreateNetwork makes a network.
func (e *Engine) CreateNetwork(ctx context.Context, spec NetworkSpec) error {
	options := network.CreateOptions{
		Driver: "bridge", Labels: spec.Labels,
		Options: map[string]string{"com.docker.network.bridge.enable_ip_masquerade": "false"},
	}
	if spec.Subnet.IsValid() {
		options.Internal = true
		options.IPAM = &network.IPAM{Config: []network.IPAMConfig{{Subnet: spec.Subnet.String()}}}
	}
	return change(ctx, func(ctx context.Context) error {
		_, err := e.api.NetworkCreate(ctx, spec.Name, options)
		// The API has no error code for this.
		if err != nil && spec.Subnet.IsValid() && strings.Contains(err.Error(), "overlap") {
			return ErrSubnetTaken
		}
		return err
	})
}

// Attach puts a container on a network, at a fixed address.
func (e *Engine) Attach(ctx context.Context, id ContainerID, name string, address netip.Addr) error {
	endpoint := &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: address.String()}}
	return change(ctx, func(ctx context.Context) error { return e.api.NetworkConnect(ctx, name, string(id), endpoint) })
}

// Detach takes a container off a network. Its connections there are not closed, but go silent.
func (e *Engine) Detach(ctx context.Context, id ContainerID, name string) error {
	return change(ctx, func(ctx context.Context) error { return e.api.NetworkDisconnect(ctx, name, string(id), false) })
}
