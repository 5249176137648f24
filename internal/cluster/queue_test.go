package cluster

import (
	"errors"
	"testing"

	"github.com/quorumgate/quorumgate/internal/quorum"
)

func TestALeaderCountsOnlyIfAMajorityNamesIt(t *testing.T) {
	says := func(node quorum.Node, role Role, leader quorum.Node, term uint64) view {
		return view{node: node, member: member{Role: role, Leader: leader, Term: term}}
	}
	old := says("mq1", Leader, "mq1", 1)
	for name, test := range map[string]struct {
		views []view
		size  int
		want  quorum.Node
	}{
		"two of three":              {[]view{old, says("mq2", Follower, "mq1", 1)}, 3, "mq1"},
		"two of five":               {[]view{old, says("mq2", Follower, "mq1", 1)}, 5, ""},
		"the old leader is cut off": {[]view{old, says("mq2", Leader, "mq2", 2), says("mq3", Follower, "mq2", 2)}, 3, "mq2"},
		"the leader is dead":        {[]view{says("mq2", Follower, "mq1", 1), says("mq3", Follower, "mq1", 1)}, 3, ""},
		"the terms differ":          {[]view{old, says("mq2", Follower, "mq1", 3)}, 3, ""},
		"an election is on":         {[]view{old, says("mq2", "pre_vote", "mq1", 1)}, 3, ""},
		"one node lags":             {[]view{says("mq1", NoQueue, "", 0), {node: "mq2", err: errors.New("silent")}}, 3, ""},
	} {
		got, err := consensusOf(test.views, test.size, test.size)
		if got.Leader != test.want || (err == nil) != (test.want != "") || errors.Is(err, ErrNoQueue) {
			t.Errorf("%s: got %q, %v; want %q", name, got.Leader, err, test.want)
		}
	}
}
