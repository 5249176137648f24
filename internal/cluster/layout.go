package cluster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

const (
	amqpPort         = 5672
	managementPort   = 15672
	distributionPort = 25672
	// Below every system's ephemeral ports, so that nothing takes a port while its node is down.
	firstHostPort = 21000
	portsPerSlot  = 16
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// layout derives a cluster's networks, addresses and ports. Nodes are numbered from 1.
//
// Clients reach a node over the network "clients". Nodes reach each other over
// "peers", at addresses fixed in their resolvers, so leaving that network cuts
// a node from its peers and not from its clients. The largest minority talks
// within itself over "side", and so can leave "peers" together: a real split.
type layout struct {
	cluster string
	size    int
	// slot picks both the subnets and the host ports. Docker refuses a subnet
	// that is taken, so two clusters cannot end up with the same ports either.
	slot uint8
}

// link is a node's place on a network of nodes.
type link struct {
	network string
	address netip.Addr
}

func nodeName(number int) quorum.Node { return quorum.Node(fmt.Sprintf("mq%d", number)) }

func (l layout) name(part string) string { return "quorumgate-" + l.cluster + "-" + part }

func (l layout) peers(number int) link { return l.link("peers", number+10) }

func (l layout) side(number int) link { return l.link("side", number+10+128) }

func (l layout) link(network string, host int) link {
	return link{l.name(network), netip.AddrFrom4([4]byte{10, 231, l.slot, byte(host)})}
}

func (k link) subnet() netip.Prefix { return netip.PrefixFrom(k.address, 25).Masked() }

// onSide is true for the last nodes. A minority of one needs no network of its own.
func (l layout) onSide(number int) bool {
	majority := quorum.Majority(l.size)
	return l.size-majority > 1 && number > majority
}

func (l layout) links(number int) []link {
	if l.onSide(number) {
		return []link{l.peers(number), l.side(number)}
	}
	return []link{l.peers(number)}
}

// inetrc tells a node's Erlang VMs where the nodes are. /etc/hosts will not do: Docker drops
// their names from it at a cut, and its DNS then leads to the peers over "clients".
func (l layout) inetrc(number int) string {
	text := `{hosts_file, ""}. {lookup, [file, native]}.`
	for other := 1; other <= l.size; other++ {
		address := l.peers(other).address
		switch {
		case other == number: // so that rabbitmqctl works on a node that is cut off
			address = loopback
		case l.onSide(number) && l.onSide(other):
			address = l.side(other).address
		}
		text += fmt.Sprintf("\n{host, {%s}, [%q]}.", strings.ReplaceAll(address.String(), ".", ","), nodeName(other))
	}
	return text
}

func (l layout) ports(number int) map[uint16]netip.AddrPort {
	base := firstHostPort + uint16(l.slot)*portsPerSlot + uint16(number)
	return map[uint16]netip.AddrPort{
		amqpPort:       netip.AddrPortFrom(loopback, base),
		managementPort: netip.AddrPortFrom(loopback, base+portsPerSlot/2),
	}
}

// portsFree is false if some other program listens on one of the slot's ports.
func (l layout) portsFree(ctx context.Context) bool {
	for number := 1; number <= l.size; number++ {
		for _, address := range l.ports(number) {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
			if err != nil || listener.Close() != nil {
				return false
			}
		}
	}
	return true
}
