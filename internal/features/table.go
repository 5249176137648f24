package features

import "github.com/quorumgate/quorumgate/internal/cluster"

// Table is features.json.
type Table struct {
	Format int    `json:"format"`
	Broker string `json:"broker"`
	Image  string `json:"image"`
	// Types are the columns: those that the series has.
	Types []cluster.QueueType `json:"types"`
	Rows  []Row               `json:"features"`
}

// Row is one feature.
type Row struct {
	Feature string                      `json:"feature"`
	Cells   map[cluster.QueueType]*Cell `json:"cells"`
}

// Cell is what one type of queue did.
type Cell struct {
	Works bool `json:"works"`
	// Note qualifies that, in a few words.
	Note string `json:"note,omitempty"`
	// Refusal is what the broker said, if it would not even try.
	Refusal string `json:"refusal,omitempty"`
}

func (c Cell) String() string {
	text := "no"
	if c.Works {
		text = "yes"
	}
	if c.Note != "" {
		text += ": " + c.Note
	}
	return text
}

func yes(note string) Cell { return Cell{Works: true, Note: note} }

func no(note string) Cell { return Cell{Note: note} }

func (t *Table) text() [][]string {
	rows := [][]string{{"RabbitMQ " + t.Broker}}
	for _, kind := range t.Types {
		rows[0] = append(rows[0], string(kind))
	}
	for _, row := range t.Rows {
		cells := []string{row.Feature}
		for _, kind := range t.Types {
			cells = append(cells, row.Cells[kind].String())
		}
		rows = append(rows, cells)
	}
	return rows
}

// either is a plain yes, or a no with a note.
func either(works bool, otherwise string) Cell {
	if works {
		return yes("")
	}
	return no(otherwise)
}
