package history

import (
	"hash/crc32"
	"time"

	"github.com/quorumgate/quorumgate/internal/quorum"
	"github.com/quorumgate/quorumgate/internal/topology"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

// Kind says what a line records.
type Kind string

// What happens to a message. A publish that neither a confirm nor a refusal
// follows is unknown, whether or not an Unknown event says so.
const (
	Publish Kind = "publish"
	Confirm Kind = "confirm"
	Refuse  Kind = "refuse"
	Unknown Kind = "unknown"
	Deliver Kind = "deliver"
	Ack     Kind = "ack"
	// Reject takes a message off its queue, and Requeue gives it back.
	Reject  Kind = "reject"
	Requeue Kind = "requeue"
	// DeadLetter is a reject, whose Route has the queues that should get the message.
	DeadLetter Kind = "dead-letter"
)

// What a consumer that works on its messages does.
const (
	// Subscribe starts a subscription, and so ends the client's last one. It says what the client means to get.
	Subscribe Kind = "subscribe"
	// WorkFailed says that the work on a message failed, and had no effect.
	WorkFailed Kind = "work-failed"
	// Die says that the consumer lost its connection and memory, at the step in Reason.
	Die Kind = "die"
	// Handled is one row of the effects database. Tally follows the last, with their Count.
	Handled Kind = "handled"
	Tally   Kind = "tally"
)

// What happens to the cluster, in this order.
const (
	// Inject is recorded before a fault is injected, and Struck once every victim is hit.
	Inject Kind = "fault"
	Struck Kind = "struck"
	// Elected is recorded when a majority is first seen to name a new leader. It may come before Struck.
	Elected Kind = "elected"
	// Effect is recorded once the fault is seen to have worked.
	Effect Kind = "effect"
	// Heal is recorded before the faults are undone, Restored once every node
	// is up and connected, and Healed once every member is in step.
	Heal     Kind = "heal"
	Restored Kind = "restored"
	Healed   Kind = "healed"
	// CanaryGone says that Node is back from a power cut, without a file that was written just before it and not synced.
	CanaryGone Kind = "canary-gone"
	// Upgraded says that Node is back, and from which image.
	Upgraded Kind = "upgraded"
	// Split says that the metadata stayed split after a heal, and that Nodes are restarted for it.
	Split Kind = "split"
)

// What happens to traffic, to a queue, and to the history itself.
const (
	// Between TrafficOn and TrafficOff, publishers always have something to send.
	TrafficOn  Kind = "traffic-on"
	TrafficOff Kind = "traffic-off"
	// Lapse says that the harness itself has just had no CPU, For so long.
	Lapse Kind = "lapse"
	// Stall says that a publisher got no confirms from a queue that had a majority, and is made to reconnect.
	Stall Kind = "stall"
	// Blocked says that the broker told a publisher that it has stopped reading.
	Blocked Kind = "blocked"
	// Metrics is what the broker's monitoring says of a queue at rest.
	Metrics  Kind = "metrics"
	Measured Kind = "measured"
	// Topology is a part of the model of the user's definitions.
	Topology Kind = "topology"
	// Unexercised says why one of the user's queues could not be put to the test.
	Unexercised Kind = "unexercised"
	// Skip says that the series refuses the set-up.
	Skip Kind = "skip"
	// Declare names a queue's members in Nodes. Without it, every node is one.
	Declare Kind = "declare"
	Batch   Kind = "batch"
	Drained Kind = "drained"
	Gone    Kind = "gone"
	Begin   Kind = "header"
	End     Kind = "end"
)

// MessageID names a message. A resend keeps it.
type MessageID string

// Offset is a time in microseconds since the header's Started.
type Offset int64

// Duration converts the offset.
func (o Offset) Duration() time.Duration { return time.Duration(o) * time.Microsecond }

// Digest stands for a message's body.
type Digest uint32

// DigestOf sums a body up.
func DigestOf(body []byte) Digest { return Digest(crc32.ChecksumIEEE(body)) }

// Event is one line after the header. Its Kind decides which fields are set.
type Event struct {
	Kind Kind   `json:"event"`
	At   Offset `json:"at"`
	// Half is the half that the event belongs to. Without it, it belongs to all.
	Half string `json:"half,omitempty"`

	ID    MessageID `json:"id,omitempty"`
	Queue string    `json:"queue,omitempty"`
	// VHost is that of every queue that the event names. Our own are in /, and give none.
	VHost string `json:"vhost,omitempty"`
	// Node is the node that Client was connected to.
	Node   quorum.Node `json:"node,omitempty"`
	Client string      `json:"client,omitempty"`
	Digest Digest      `json:"digest,omitempty"`
	// Resend numbers the publish attempts after the first.
	Resend      int  `json:"resend,omitempty"`
	Redelivered bool `json:"redelivered,omitempty"`
	// Route replaces Queue for a message that is sent through an exchange.
	Route *Route `json:"route,omitempty"`
	// Retry is how many times a consumer has sent the message on, to be tried again.
	Retry int `json:"retry,omitempty"`
	// Parked marks a delivery by which the drain found a message in a side queue.
	Parked bool `json:"parked,omitempty"`
	// Position is a delivery's offset in a stream, or the first that a subscription means to get.
	Position *int64 `json:"position,omitempty"`
	// Count is the prefetch limit of a subscription, or the rows of a tally.
	Count int `json:"count,omitempty"`
	// Serves makes a declared queue a side queue: what is meant for that one may pass through it, or end in it.
	Serves string `json:"serves,omitempty"`

	For Offset `json:"for,omitempty"`
	// Reason says why a publish was refused, a channel counts as stalled, a queue is gone, or a run ended early.
	Reason string `json:"reason,omitempty"`

	Nodes []quorum.Node `json:"nodes,omitempty"`
	Fault *Fault        `json:"fault,omitempty"`
	// Raft is who led the queue before a fault, or after an effect, a heal or a drain.
	Raft    *Raft    `json:"raft,omitempty"`
	Drain   *Drain   `json:"drain,omitempty"`
	Sync    *Sync    `json:"sync,omitempty"`
	Upgrade *Upgrade `json:"upgrade,omitempty"`

	Depth   *Depth           `json:"depth,omitempty"`
	Measure *verdict.Measure `json:"measure,omitempty"`
	Model   *topology.Model  `json:"model,omitempty"`
	// Wire is set in what is recorded of a user's application.
	Wire *Wire `json:"wire,omitempty"`
}

// Route is where a message is sent, and the queues that it is meant for.
type Route struct {
	Exchange string   `json:"exchange"`
	Key      string   `json:"key"`
	Queues   []string `json:"queues"`
}

// Upgrade is the ids of the images that a node ran, as the engine gave them, and what it is now.
type Upgrade struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Image  string `json:"image"`
	Broker string `json:"broker"`
}

// Depth is how many messages a queue holds, and its dead-letter queue.
type Depth struct {
	Ready   int `json:"ready"`
	Unacked int `json:"unacked"`
	Dead    int `json:"dead"`
}

// FaultKind names a way to break a node.
type FaultKind string

// The faults.
const (
	Stop      FaultKind = "stop"
	Kill      FaultKind = "kill"
	Pause     FaultKind = "pause"
	Partition FaultKind = "partition"
	Destroy   FaultKind = "destroy"
	Alarm     FaultKind = "memory-alarm"
	DiskFull  FaultKind = "disk-full"
	PowerCut  FaultKind = "power-cut"
	HostLoss  FaultKind = "host-loss"
)

// KeepsClients is true for a fault whose victims confirm nothing, and close no connection.
func (k FaultKind) KeepsClients() bool { return k == Pause || k == Partition || k == HostLoss }

// Blocks is true for a fault that leaves its node serving, and has it block all publishers.
func (k FaultKind) Blocks() bool { return k == Alarm || k == DiskFull }

// Fault says what is done, and to which nodes.
type Fault struct {
	Kind  FaultKind     `json:"kind"`
	Nodes []quorum.Node `json:"nodes"`
	// Connections are those of an application that it hits. They have Touched messages in flight, of which Messages are the first.
	Connections []string    `json:"connections,omitempty"`
	Touched     int         `json:"touched,omitempty"`
	Messages    []MessageID `json:"messages,omitempty"`
}

// Raft is a queue's leader and term, as a majority of its members named them.
type Raft struct {
	Leader quorum.Node `json:"leader"`
	Term   uint64      `json:"term"`
}

// Drain is the evidence that a queue is empty. The judge checks it again.
type Drain struct {
	// Marker is the message that was sent last.
	Marker MessageID `json:"marker"`
	// Up lists the members that named the leader.
	Up []quorum.Node `json:"up"`
	// Held counts what the leader still had, ready or unacked.
	Held      int `json:"held"`
	Consumers int `json:"consumers"`
}

// Sync is the evidence that members are in step. The judge checks it again.
type Sync struct {
	// Goal is the leader's index when all members were first seen to follow it.
	Goal uint64 `json:"goal"`
	// Applied is the index of each member that follows the leader, and its own.
	Applied map[quorum.Node]uint64 `json:"applied"`
}
