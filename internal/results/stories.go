package results

import (
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

const longestStory = 20

// tellStories reads the history again for the few messages that the judge has marked, which it could not know at the time.
func tellStories(s *verdict.Scenario, path string) error {
	marks := map[string][]verdict.Mark{"": s.Timeline.Marks}
	for _, half := range s.Halves {
		marks[half.Name] = half.Timeline.Marks
	}
	var ids []string
	for _, some := range marks {
		for _, mark := range some {
			ids = append(ids, mark.ID)
		}
	}
	if ids == nil {
		return nil
	}
	events, err := history.Read(path, func(h *history.Reader) ([]history.Event, error) { return h.About(ids) })
	for _, e := range events {
		for i := range marks[e.Half] {
			if mark := &marks[e.Half][i]; mark.ID == string(e.ID) && len(mark.Story) < longestStory {
				mark.Story = append(mark.Story, verdict.Happening{
					At: verdict.Millis(e.At.Duration().Milliseconds()), Event: string(e.Kind), Queue: e.Queue, Node: string(e.Node), Client: e.Client,
				})
			}
		}
	}
	return err
}
