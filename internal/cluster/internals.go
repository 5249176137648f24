package cluster

import (
	"context"
	"slices"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// This file holds every use of RabbitMQ's internal interfaces. The public ones
// will not do: the management API names a dead leader for 20 s and more, and its
// quorum status is missing before 3.13.7, and stalls while a member is away.

const shortName = `Short = fun(Node) -> list_to_binary(lists:last(string:split(atom_to_list(Node), "@"))) end,
`

// runningPeers lists the nodes that this one counts as running, itself included once it has booted.
func (n *Node) runningPeers(ctx context.Context) ([]quorum.Node, error) {
	peers, err := eval[[]quorum.Node](ctx, n, shortName+`
		Running = case erlang:function_exported(rabbit_nodes, list_running, 0) of
			true -> rabbit_nodes:list_running();
			false -> rabbit_nodes:all_running()
		end,
		[Short(Node) || Node <- Running, Node =/= node() orelse rabbit:is_booted()]`)
	slices.Sort(peers)
	return peers, err
}

// Role is what a node is to a queue: a Raft state, or one of the absences below.
type Role string

// The roles that we act on.
const (
	Leader   Role = "leader"
	Follower Role = "follower"
	// NoQueue means that the node's metadata has no such queue.
	NoQueue Role = "no-queue"
)

// member is one node's own view of a quorum queue. No other node is asked.
type member struct {
	Role    Role          `json:"role"`
	Leader  quorum.Node   `json:"leader"`
	Members []quorum.Node `json:"members"`
	// Term is that of the last entry applied. It rises only when a majority has followed a new leader.
	Term      uint64 `json:"term"`
	Applied   uint64 `json:"applied"`
	Held      int    `json:"held"`
	Consumers int    `json:"consumers"`
}

func (n *Node) member(ctx context.Context, queue string) (member, error) {
	return eval[member](ctx, n, shortName+`
		true = rabbit:is_running(),
		case rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, `+erlangBinary(queue)+`)) of
			{error, not_found} -> #{role => 'no-queue'};
			{ok, Q} ->
				{Name, _} = amqqueue:get_pid(Q),
				case ra:local_query({Name, node()}, fun rabbit_fifo:overview/1, 2000) of
					{ok, {{Applied, Term}, Overview}, Leader} ->
						{ok, Members, _} = ra:members({local, {Name, node()}}, 2000),
						#{role => ets:lookup_element(ra_state, Name, 2), term => Term, applied => Applied,
						  leader => case Leader of {_, Node} -> Short(Node); _ -> <<>> end,
						  members => [Short(Member) || {_, Member} <- Members],
						  held => maps:get(num_messages, Overview), consumers => maps:get(num_consumers, Overview)};
					_ -> #{role => absent}
				end
		end`)
}
