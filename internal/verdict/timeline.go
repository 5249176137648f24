package verdict

// Timeline is a scenario's course, for drawing. Its size does not grow with the number of messages.
type Timeline struct {
	// Confirms and Deliveries count those of each Step of time.
	Step                 Millis
	Confirms, Deliveries []int
	// Faults run until their victims were back. Leads say who led the main queue.
	Faults, Leads []Span
	// Gap is the longest time without a confirm, under live traffic.
	Gap   *Span
	Marks []Mark
}

// Span is a time in which something was so of some nodes.
type Span struct {
	From, To Millis
	Label    string
	Nodes    []string
}

// Mark is one of the first few messages that were harmed, or came twice.
type Mark struct {
	ID string
	At Millis
	// Label is the rule that it broke, or else says that it is a duplicate.
	Label  string
	Harmed bool
	// Story is what the history has about it.
	Story []Happening
}

// Happening is one line of a message's story.
type Happening struct {
	At                         Millis
	Event, Queue, Node, Client string
}
