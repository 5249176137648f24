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

const swarmScope = "swarm"

func bridge(labels Labels) network.CreateOptions {
	return network.CreateOptions{Driver: "bridge", Labels: labels, Options: map[string]string{"com.docker.network.bridge.enable_ip_masquerade": "false"}}
}

// CreateLocalNetwork makes a network on each engine, with no way out of its host. Its containers can publish ports.
func (f *Fleet) CreateLocalNetwork(ctx context.Context, name string, labels Labels) error {
	return f.each(ctx, func(e *Engine) error { return e.createNetwork(ctx, name, bridge(labels)) })
}

// CreateSharedNetwork makes an internal network on which containers of all engines meet, at fixed addresses.
func (f *Fleet) CreateSharedNetwork(ctx context.Context, name string, labels Labels, subnet netip.Prefix) error {
	options, maker := bridge(labels), f.Engines[0]
	if f.Spread() {
		// A swarm finds an overlap only later, and then just leaves the network unusable.
		if err := f.each(ctx, func(e *Engine) error { return e.checkSubnet(ctx, subnet) }); err != nil {
			return err
		}
		options, maker = network.CreateOptions{Driver: "overlay", Attachable: true, Labels: labels}, f.manager
	}
	options.Internal, options.IPAM = true, &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet.String()}}}
	err := maker.createNetwork(ctx, name, options)
	if err != nil && strings.Contains(err.Error(), "overlap") { // the API has no error code for this
		return ErrSubnetTaken
	}
	return err
}

func (e *Engine) createNetwork(ctx context.Context, name string, options network.CreateOptions) error {
	return change(ctx, func(ctx context.Context) error {
		_, err := e.api.NetworkCreate(ctx, name, options)
		return err
	})
}

func (e *Engine) checkSubnet(ctx context.Context, subnet netip.Prefix) error {
	networks, err := e.api.NetworkList(ctx, network.ListOptions{})
	for _, n := range networks {
		for _, pool := range n.IPAM.Config {
			if taken, err := netip.ParsePrefix(pool.Subnet); err == nil && taken.Overlaps(subnet) {
				return ErrSubnetTaken
			}
		}
	}
	return err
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
