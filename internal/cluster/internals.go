package cluster

import (
	"cmp"
	"context"
	"strings"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

// This file holds every use of RabbitMQ's internal interfaces. The public ones
// will not do: the management API names a dead leader for 20 s and more, and its
// quorum status is missing before 3.13.7, and stalls while a member is away.

const shortName = `Short = fun(Node) -> list_to_binary(lists:last(string:split(atom_to_list(Node), "@"))) end,
`

// standing is one node's own view of the cluster.
type standing struct {
	// Running includes the node itself once it has booted.
	Running []quorum.Node `json:"running"`
	Split   bool          `json:"split"`
	Alarms  int           `json:"alarms"`
}

func (n *Node) standing(ctx context.Context) (standing, error) {
	return eval[standing](ctx, n, shortName+`
		Running = case erlang:function_exported(rabbit_nodes, list_running, 0) of
			true -> rabbit_nodes:list_running();
			false -> rabbit_nodes:all_running()
		end,
		%% From 3.13 that list goes by reach alone, though Mnesia may be split.
		Sharing = case whereis(mnesia_sup) of undefined -> Running; _ -> mnesia:system_info(running_db_nodes) end,
		#{running => lists:sort([Short(Node) || Node <- Running, lists:member(Node, Sharing), Node =/= node() orelse rabbit:is_booted()]),
		  split => erlang:function_exported(rabbit_node_monitor, partitions, 0) andalso rabbit_node_monitor:partitions() =/= [],
		  alarms => length(rabbit_alarm:get_alarms())}`)
}

// reaches is true if the node has not given up on one of the others yet, or can still connect to its port mapper.
func (n *Node) reaches(ctx context.Context, others []quorum.Node) (bool, error) {
	return eval[bool](ctx, n, shortName+`
		Others = [<<"`+strings.ReplaceAll(quorum.Join(others), ", ", `">>, <<"`)+`">>],
		lists:any(fun(Node) -> lists:member(Short(Node), Others) end, nodes()) orelse
		lists:any(fun(Host) -> element(1, gen_tcp:connect(binary_to_list(Host), 4369, [], 100)) =:= ok end, Others)`)
}

// handOver asks the leader of a quorum queue to let another member lead. It may decline.
func (n *Node) handOver(ctx context.Context, queue Queue, to quorum.Node) error {
	_, err := eval[bool](ctx, n, `
		{ok, Q} = rabbit_amqqueue:lookup(`+resource(queue)+`),
		{Name, _} = amqqueue:get_pid(Q),
		ra:transfer_leadership({Name, node()}, {Name, 'rabbit@`+string(to)+`'}) =:= ok`)
	return err
}

// saveMetadata has the node write out what it would within seconds anyway. Until
// then, a crash makes it forget a new queue's member, and start that again empty.
func (n *Node) saveMetadata(ctx context.Context) error {
	_, err := eval[bool](ctx, n, `
		[ok = dets:sync(Table) || Table <- dets:all()],
		whereis(mnesia_sup) =:= undefined orelse (ok = mnesia:sync_log()) =:= ok`)
	return err
}

// flush has the node write out what its quorum queues have only in their shared log, and in memory.
func (n *Node) flush(ctx context.Context) error {
	_, err := eval[bool](ctx, n, `
		ok = ra_log_wal:force_roll_over(ra_log_wal),
		sys:get_state(ra_log_wal),
		ok = ra_log_segment_writer:await(ra_log_segment_writer),
		true`)
	return err
}

// liveBytes is the memory that the broker uses once its garbage is collected.
func (n *Node) liveBytes(ctx context.Context) (int64, error) {
	return eval[int64](ctx, n, `[erlang:garbage_collect(Process) || Process <- processes()], erlang:memory(total)`)
}

// setWatermark sets the memory at which the node raises its alarm, as an Erlang term, and returns what it was.
func (n *Node) setWatermark(ctx context.Context, term string) (string, error) {
	return eval[string](ctx, n, `
		Before = vm_memory_monitor:get_vm_memory_high_watermark(),
		ok = vm_memory_monitor:set_vm_memory_high_watermark(`+term+`),
		iolist_to_binary(io_lib:format("~w", [Before]))`)
}

func resource(q Queue) string {
	return `rabbit_misc:r(` + erlangBinary(cmp.Or(q.VHost, "/")) + `, queue, ` + erlangBinary(q.Name) + `)`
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

// member is one node's own view of a queue. No other node is asked.
type member struct {
	Role    Role          `json:"role"`
	Leader  quorum.Node   `json:"leader"`
	Members []quorum.Node `json:"members"`
	// Term is that of the last entry applied. It rises only when a majority has followed a new leader.
	Term    uint64 `json:"term"`
	Applied uint64 `json:"applied"`
	Contents
	Identity
}

// Identity is what a queue was made to be.
type Identity struct {
	// Type is never Mirrored: see Contents.Mirrors.
	Type           QueueType `json:"type"`
	Transient      bool      `json:"transient"`
	Policy         string    `json:"policy"`
	OperatorPolicy string    `json:"operator_policy"`
}

// Contents is what a queue has. A stream shows none, since reading takes nothing from it.
type Contents struct {
	// Held counts the messages that are Ready, Unacked, or on their way to a dead-letter queue.
	Held      int `json:"held"`
	Ready     int `json:"ready"`
	Unacked   int `json:"unacked"`
	Consumers int `json:"consumers"`
	// Mirrors counts a classic queue's mirrors that are in step.
	Mirrors int `json:"mirrors"`
}

// A consumer on a node that is away stays in a quorum queue's books, but gets nothing, and is not counted.
const quorumMember = `
	{Name, _} = amqqueue:get_pid(Q),
	case ra:local_query({Name, node()}, fun rabbit_fifo:overview/1, 2000) of
		{ok, {{Applied, Term}, Overview}, Leader} ->
			{ok, Members, _} = ra:members({local, {Name, node()}}, 2000),
			{ok, {_, Consumers}, _} = ra:local_query({Name, node()}, fun rabbit_fifo:query_consumer_count/1, 2000),
			#{role => ets:lookup_element(ra_state, Name, 2), term => Term, applied => Applied,
			  leader => case Leader of {_, Node} -> Short(Node); _ -> <<>> end,
			  members => [Short(Member) || {_, Member} <- Members],
			  held => maps:get(num_messages, Overview), ready => maps:get(num_ready_messages, Overview),
			  unacked => maps:get(num_checked_out, Overview), consumers => Consumers};
		_ -> #{role => absent}
	end`

// A classic queue is its own only member, and leads wherever its process lives.
const classicMember = `
	case node(amqqueue:get_pid(Q)) =:= node() andalso is_process_alive(amqqueue:get_pid(Q)) of
		true ->
			#{messages_ready := Ready, messages_unacknowledged := Unacked, consumers := Consumers} = Info = maps:from_list(rabbit_amqqueue:info(Q)),
			#{role => leader, leader => Short(node()), members => [Short(node())],
			  held => Ready + Unacked, ready => Ready, unacked => Unacked, consumers => Consumers,
			  mirrors => length([Pid || Pids <- [maps:get(synchronised_slave_pids, Info, [])], is_list(Pids), Pid <- Pids])};
		false -> #{role => absent}
	end`

// A stream's writer leads it, and its epoch is its term.
const streamMember = `
	case [{Kind, Counters} || {{Kind, Of}, Counters} <- maps:to_list(osiris_counters:overview()), Of =:= Resource] of
		[{Kind, #{offset := Offset} = Counters}] ->
			Epoch = maps:get(epoch, Counters, maps:get(epoch, amqqueue:get_type_state(Q))), %% 3.10 does not count it
			#{role => case Kind of osiris_writer -> leader; osiris_replica -> follower end, term => Epoch, applied => max(0, Offset),
			  leader => Short(node(amqqueue:get_pid(Q))), members => [Short(Member) || Member <- maps:get(nodes, amqqueue:get_type_state(Q))]};
		_ -> #{role => absent}
	end`

func (n *Node) members(ctx context.Context, queues []Queue) ([]member, error) {
	resources := make([]string, len(queues))
	for i, q := range queues {
		resources[i] = resource(q)
	}
	return eval[[]member](ctx, n, shortName+`
		Text = fun(Binary) when is_binary(Binary) -> Binary; (_) -> <<>> end,
		Running = whereis(rabbit_sup) =/= undefined andalso rabbit:is_running(),
		[try
			case Running andalso rabbit_amqqueue:lookup(Resource) of
				false -> #{role => 'RabbitMQ is not running'};
				{error, not_found} -> #{role => 'no-queue'};
				{ok, Q} ->
					{Type, View} = case amqqueue:get_type(Q) of
						rabbit_quorum_queue -> {quorum, begin `+quorumMember+` end};
						rabbit_stream_queue -> {stream, begin `+streamMember+` end};
						rabbit_classic_queue -> {classic, begin `+classicMember+` end}
					end,
					View#{type => Type, transient => not amqqueue:is_durable(Q),
					      policy => Text(rabbit_policy:name(Q)), operator_policy => Text(rabbit_policy:name_op(Q))}
			end
		catch _:_ -> #{role => absent}
		end || Resource <- [`+strings.Join(resources, ",\n")+`]]`)
}
