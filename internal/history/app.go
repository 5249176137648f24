package history

import "slices"

// What a tap sees of an application, besides what happens to its messages.
const (
	Connect Kind = "connect"
	// Break says that a connection, or one channel, was taken from the client. Its Route is that of a publish in flight.
	Break Kind = "break"
	Close Kind = "close"
	// Cancel ends a subscription. It has a Reason unless the client chose to.
	Cancel Kind = "cancel"
	// Declared holds a new queue, exchange or binding in its Model.
	Declared Kind = "declared"
	// Emptied says that a queue was purged or deleted.
	Emptied Kind = "emptied"
	// Withheld is a delivery that needs no ack, and that the broker sent and the client never got.
	Withheld Kind = "withheld"
	// Abandoned is a delivery that was not settled when its channel ended.
	Abandoned Kind = "abandoned"
	// BadTag is an ack, nack or reject of a tag that its channel does not hold.
	BadTag Kind = "bad-tag"
	// RolledBack is a publish that the client took back with its transaction.
	RolledBack Kind = "rolled-back"
	// Foreign is a connection in another protocol, and Malformed one that broke this one's framing.
	Foreign   Kind = "foreign"
	Malformed Kind = "malformed"
)

// What happens to an application's commands.
const (
	Exit Kind = "exit"
	// A fault is in force for the application until it has Recovered, or its time to do so is Overdue.
	Recovered Kind = "recovered"
	Overdue   Kind = "overdue"
	// Stopping is recorded before the commands are told to stop.
	Stopping Kind = "stopping"
)

// The faults that a tap brings on one connection.
const (
	CutBeforeBroker  FaultKind = "cut-before-broker"
	CutBeforeConfirm FaultKind = "cut-before-confirm"
	CutInDelivery    FaultKind = "cut-in-delivery"
	CutBeforeAck     FaultKind = "cut-before-ack"
	Silence          FaultKind = "silence"
)

// OnConnection is true for a fault that leaves its node as it is.
func (k FaultKind) OnConnection() bool {
	return slices.Contains([]FaultKind{CutBeforeBroker, CutBeforeConfirm, CutInDelivery, CutBeforeAck, Silence}, k)
}

// Command numbers an application's commands, from 1.
type Command int

// Wire is what a tap knows of an event besides. It never holds a body, a header or a login.
type Wire struct {
	Command Command `json:"command,omitempty"`
	Channel uint16  `json:"channel,omitempty"`
	// Tag is a delivery's, on its channel.
	Tag uint64 `json:"tag,omitempty"`

	// Content stands for the body of a publish, within this run alone.
	Content   string `json:"content,omitempty"`
	Transient bool   `json:"transient,omitempty"`
	Mandatory bool   `json:"mandatory,omitempty"`
	// TTL is its expiration, in milliseconds.
	TTL *int64 `json:"ttl,omitempty"`
	// Blind publishes are under neither confirms nor a transaction.
	Blind bool `json:"blind,omitempty"`
	// Doomed publishes are known not to have reached the broker.
	Doomed bool `json:"doomed,omitempty"`

	AutoAck bool `json:"auto_ack,omitempty"`
	// Temporary marks a subscription to a queue that goes with its consumer.
	Temporary bool `json:"temporary,omitempty"`
	// Heartbeat is what a connection agreed on, in seconds.
	Heartbeat int `json:"heartbeat,omitempty"`

	// Status is that of an exit, and Restarts says that the command is started again.
	Status   int  `json:"status,omitempty"`
	Restarts bool `json:"restarts,omitempty"`
}

// App describes the application that a history was recorded of.
type App struct {
	Commands []string `json:"commands"`
	// Recover is the time that it gets after each fault.
	Recover Offset `json:"recover"`
}
