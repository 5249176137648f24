package config

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

func mustParse(t *testing.T, file string, environ ...string) Settings {
	t.Helper()
	s, err := parse(file, environ, "/src/My Shop")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDefaults(t *testing.T) {
	got := mustParse(t, "")
	want := Settings{
		Version: "4.3", Versions: []Version{"4.3"}, Nodes: 3, Messages: 1000, Stop: Graceful, Timing: Fast,
		Name: got.Name, Seed: got.Seed, Out: ".quorumgate/" + got.Name + "/out",
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Settings{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !strings.HasPrefix(got.Name, "my-shop-") || got.Name == nameOf("/other/My Shop") {
		t.Errorf("the name %s does not tell this folder from others", got.Name)
	}
}

func TestAVariableWinsUnlessItIsEmpty(t *testing.T) {
	s := mustParse(t, "nodes: 5\nmessages: 7\ntimeout: 90s\nversion: 3.10\n", "QG_NODES=7", "QG_MESSAGES=")
	if s.Nodes != 7 || s.Messages != 7 || s.Timeout != 90*time.Second || s.Version != "3.10" {
		t.Errorf("got %+v", s)
	}
}

func TestTimingIsStockOnceTheUserAsksAboutProduction(t *testing.T) {
	conf := "QG_CONF=" + write(t, filepath.Join(t.TempDir(), "rabbitmq.conf"), "")
	for _, test := range []struct {
		environ []string
		want    Timing
	}{
		{[]string{conf}, Stock},
		{[]string{"QG_MAX_GAP=5s"}, Stock},
		{[]string{conf, "QG_MAX_GAP=5s", "QG_TIMING=fast"}, Fast},
	} {
		if got := mustParse(t, "", test.environ...).Timing; got != test.want {
			t.Errorf("%v: got %s, want %s", test.environ, got, test.want)
		}
	}
}

func TestInvalidSettingsNameTheirCause(t *testing.T) {
	for _, test := range []struct{ file, variable, want string }{
		{"", "QG_NODES=4", `QG_NODES is "4": want 3, 5 or 7`},
		{"", "QG_TIMEOUT=10", "such as 90s"},
		{"", "QG_MAX_GAP=-1s", "positive"},
		{"", "QG_MESSAGES=0", "from 1 to 1000000"},
		{"", "QG_MESSAGES=1000001", "from 1 to 1000000"},
		{"", "QG_VERSION=3.9", "3.10 or later"},
		{"", "QG_VERSION=latest", "want a series"},
		{"", "QG_NAME=../up", "letters, digits"},
		{"", "QG_IMAGE=Not An Image", "want an image name"},
		{"", "QG_KEEP=maybe", "true or false"},
		{"", "QG_CONF=/no/such.conf", "no such file"},
		{"", "QG_CONF=/dev/zero", "larger than the limit"},
		{"mesages: 5", "", `line 1: unknown key "mesages": did you mean "messages"?`},
		{"QG_NODES: 5", "", `did you mean "nodes"?`},
		{"nodes: 3\nnodes: 5", "", "line 2: nodes is set twice"},
		{"nodes: [3]", "", "want a single value"},
		{"versions: 4.3", "", "want a list"},
		{"nodes=5", "", "`key: value`"},
		{"nodes: 3\n---\nnodes: 5", "", "second document"},
		{"stop: gently", "", `line 1: stop is "gently": want graceful or kill`},
	} {
		if _, err := parse(test.file, []string{test.variable}, "/"); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q %s: got %v, want %s", test.file, test.variable, err, test.want)
		}
	}
}

func TestAnUnknownVariableWarns(t *testing.T) {
	s := mustParse(t, "", "QG_NODE=5")
	if s.Nodes != 3 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "did you mean QG_NODES?") {
		t.Errorf("got %d nodes and %q", s.Nodes, s.Warnings)
	}
}

func TestTheResultsFolderIsFoundDespiteErrors(t *testing.T) {
	for _, file := range []string{"out: here\nnodez: 3", "out: here\nnodes: [", "nodes: 4\nout: here"} {
		if s, err := parse(file, nil, "/"); err == nil || s.Out != "here" {
			t.Errorf("%q: got %q, %v", file, s.Out, err)
		}
	}
}

func TestTheFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "nodes: 5\nstop: kill\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, text := range []string{"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n# ours\nnodes: '5'\nstop: Kill # hard\nkeep:"} {
		write(t, fileName, text)
		read, err := readText(fileName, maxFileBytes)
		if s := mustParse(t, read); err != nil || s.Nodes != 5 || s.Stop != Kill {
			t.Errorf("%q: got %+v, %v", text, s, err)
		}
	}
}

func TestTheRepeatCommandKeepsTextAsText(t *testing.T) {
	const out = `it's $(echo x); "y"`
	command := mustParse(t, "", "QG_OUT="+out, "QG_SEED=7").RepeatCommand("verify")
	seen, err := exec.Command("sh", "-c", strings.Replace(command, "go tool mage verify", "printenv QG_OUT QG_SEED QG_KEEP", 1)).Output()
	if want := out + "\n7\ntrue\n"; err != nil || string(seen) != want {
		t.Errorf("%s gives %q, %v; want %q", command, seen, err, want)
	}
}

func TestAVersionAdmitsItsOwnReleases(t *testing.T) {
	for _, test := range []struct {
		asked, release Version
		want           bool
	}{
		{"4.3", "4.3.6", true}, {"4.3.6", "4.3.6", true}, {"", "3.10.8", true},
		{"4.3.5", "4.3.6", false}, {"4.3", "4.30.1", false}, {"4.0", "4.3.6", false}, {"", "3.9.1", false}, {"4.3", "", false},
	} {
		if got := test.asked.Admits(test.release); got != test.want {
			t.Errorf("%q admits %q: got %t", test.asked, test.release, got)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range keyNames() {
		if !strings.Contains(string(page), "| `"+variableOf(name)+"` |") {
			t.Errorf("docs/settings.md has no row for %s", variableOf(name))
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("nodes: 5\nname: &n shop\nout: *n\nversions: [4.3]\n")
	f.Add("out: here\nnodes: [")
	f.Fuzz(func(t *testing.T, file string) {
		// The override keeps the fuzzer from opening files of its own naming.
		s, _ := parse(file, []string{"QG_CONF=" + os.DevNull}, "/")
		if !namePattern.MatchString(s.Name) || s.Out == "" || s.Nodes%2 == 0 || s.Messages < 1 {
			t.Errorf("unusable settings: %+v", s)
		}
	})
}

func TestAWaiverNeedsItsThreeKeys(t *testing.T) {
	const two = "waivers:\n  - rule: drop-head\n    subject: 1.10\n"
	if s, err := parse(two+"    reason: a cache\n", nil, "/app"); err != nil || len(s.Waivers) != 1 || s.Waivers[0].Subject != "1.10" {
		t.Errorf("got %+v, %v", s.Waivers, err)
	}
	for file, want := range map[string]string{
		two: "line 2: a waiver needs a reason", two + "    reason: ' '": "needs a reason", two + "    resaon: x": `did you mean "reason"`, "waivers: [drop-head]": "want the keys",
	} {
		if _, err := parse(file, nil, "/app"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func TestOnlySupportedUpgradesAreAllowed(t *testing.T) {
	for pair, want := range map[[2]Version]string{
		{"4.3.1", "4.3.6"}: "", {"4.3.1", "4.3"}: "", {"4.2", "4.3"}: "", {"3.13.7", "4.2.0"}: "", {"3.11.18", "3.12"}: "",
		{"4.3.6", "4.3.1"}: "downgrade", {"4.1", "4.0"}: "downgrade", {"4.0.5", "4.3.6"}: "only from 4.2", {"3.10", "4.0"}: "only from 3.13",
		{"3.11.2", "3.12"}: "3.11.18", {"4.3", "9.0"}: "does not know",
	} {
		if err := CheckUpgrade(pair[0], pair[1]); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", pair, err, want)
		}
	}
}

func TestTheGatesListsAndShard(t *testing.T) {
	const file = "versions: [3.10, 4.0, 4.0]\nscenarios: [faults]\nshard: 2/4\n"
	if s := mustParse(t, file); !slices.Equal(s.Versions, []Version{"3.10", "4.0"}) || s.Scenarios[0] != "faults" || s.Shard != (Shard{2, 4}) {
		t.Errorf("got %+v", s)
	}
	if s, _ := parse(file, []string{"QG_VERSION=4.3"}, "/app"); !slices.Equal(s.Versions, []Version{"4.3"}) {
		t.Errorf("the variable does not win: %v", s.Versions)
	}
	for file, want := range map[string]string{"shard: 0/4": "counted from 1", "shard: 5/4": "such as 2/4", "versions: [4]": "want a series", "scenarios: [[a]]": "single values"} {
		if _, err := parse(file, nil, "/app"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func TestAnAppIsACommandOrAMapping(t *testing.T) {
	s, err := parse("apps:\n  - ./a\n  - name: b\n    commands: [./b, ./c]\n    restart: yes\n    feed: [q, {queue: r, body: '{id}!'}]\n", nil, "/app")
	if err != nil || len(s.Apps) != 2 || s.Apps[0].Name != "1" || len(s.Apps[1].Commands) != 2 || s.Apps[1].Restart != Always || s.Apps[1].Feeds[1].Body != "{id}!" {
		t.Errorf("got %+v, %v", s.Apps, err)
	}
	for entry, want := range map[string]string{
		"{name: a}": "needs a command", "{comand: x}": `did you mean "command"`, "{command: x, recover: 5}": "with its unit", "{command: x, name: ../a}": "letters",
		"{command: x, feed: {body: {id}}}": "put it in quotes", "{command: x, url_variable: a=b}": "name of a variable", "{command: x, name: a}, {command: y, name: A}": "two apps",
	} {
		if _, err := parse("apps: ["+entry+"]", nil, "/app"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 1") {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
}
