package scenario

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorumgate/quorumgate/internal/config"
	"github.com/quorumgate/quorumgate/internal/history"
	"github.com/quorumgate/quorumgate/internal/run"
	"github.com/quorumgate/quorumgate/internal/verdict"
)

func TestSelectKeepsOrderAndDropsRepeats(t *testing.T) {
	selected, err := Select(" disk-cost, Leader-Kill,costs,")
	want := []string{"disk-cost", "leader-kill", "confirm-cost", "memory-cost", "memory-alarm"}
	if got := Names(selected); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSelectOffersTheNearestName(t *testing.T) {
	for list, want := range map[string]string{"faults,leader-kil": `did you mean "leader-kill"?`, "fault": `did you mean "faults"?`, ",": "name a scenario"} {
		if _, err := Select(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", list, err, want)
		}
	}
}

func FuzzSelect(f *testing.F) {
	f.Add("faults, control-gap,")
	f.Fuzz(func(t *testing.T, list string) {
		if selected, err := Select(list); (err == nil) != (len(selected) > 0) {
			t.Errorf("got %v, %v", Names(selected), err)
		}
	})
}

func TestTheSeedRepeatsTheSchedule(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(50) {
		first, again := random.drawn(seed).schedule, random.drawn(seed).schedule
		if len(first) != randomFaults || !slices.Equal(first, again) {
			t.Fatalf("seed %d gave %v, and then %v", seed, first, again)
		}
		for _, name := range first {
			seen[name] = true
		}
	}
	if len(seen) != len(episodes) {
		t.Errorf("fifty seeds drew only %v", seen)
	}
}

func TestEveryGuaranteeHasAControl(t *testing.T) {
	ruleOf := map[history.Guarantee]verdict.Rule{
		history.ConfirmedIsDelivered: verdict.ConfirmedLost, history.NothingUnexpected: verdict.NeverPublished,
		history.MinorityConfirmsNothing: verdict.MinorityConfirmed, history.GapWithinBudget: verdict.GapTooLong,
		history.SentIsStored: verdict.NeverStored, history.DeliveredIsHandled: verdict.EffectMissing,
		history.OneEffectPerMessage: verdict.EffectDoubled, history.PoisonIsParked: verdict.PoisonUnparked,
		history.RoutedExactly: verdict.Misrouted, history.PrefetchHolds: verdict.PrefetchExceeded, history.RetriesBackOff: verdict.BackoffBroken,
		history.ReplayIsFaithful: verdict.ReplayDiffers, history.MetricsAgree: verdict.MetricsDisagree,
	}
	all, _ := Select("faults,controls,chain,patterns,costs,power,hosts")
	fired := map[verdict.Rule]bool{}
	for _, s := range all {
		fired[s.Expects] = true
		for _, half := range s.Halves {
			fired[half.Expects] = true
		}
	}
	for _, s := range all {
		for _, guarantee := range s.header(&run.Run{Settings: config.Settings{MaxGap: time.Second}}, history.Cluster{}).Guarantees {
			if rule := ruleOf[guarantee]; rule == "" || !fired[rule] {
				t.Errorf("%s claims %s, which no control or mistake breaks", s.Name, guarantee)
			}
		}
	}
}

func TestTheManualHoldsTheCatalogue(t *testing.T) {
	page, err := os.ReadFile("../../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range Catalogue {
		table := fmt.Sprintf("## Group `%s`\n\n| scenario | what it proves |\n| --- | --- |\n", group.Name)
		for _, s := range group.Scenarios {
			table += fmt.Sprintf("| `%s` | %s |\n", s.Name, s.Proves)
		}
		if !strings.Contains(string(page), table+"\n") {
			t.Errorf("docs/scenarios.md should hold:\n%s", table)
		}
	}
}
