package topology_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/quorumgate/quorumgate/internal/audit"
	"github.com/quorumgate/quorumgate/internal/topology"
)

const oneQueue = "{\n  \"queues\": [{\"name\": \"größe/日本\"}]\n}\n"

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func build(files []topology.File) *topology.Model {
	return topology.Build(files, topology.Target{Version: "4.3", Nodes: 3})
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneQueue)
	for name, text := range map[string]string{"plain": oneQueue, "BOM": "\ufeff" + oneQueue, "CRLF": strings.ReplaceAll(oneQueue, "\n", "\r\n"), "UTF-16": utf16} {
		files, err := topology.Read(filepath.Join(folderOf(t, map[string]string{"f": text}), "f"))
		if queues := build(files).Queues; err != nil || len(queues) != 1 || queues[0].Ref != (topology.Ref{VHost: "/", Name: "größe/日本"}) {
			t.Errorf("%s: got %v, %v", name, queues, err)
		}
	}
}

func TestBadInputSaysWhatAndWhere(t *testing.T) {
	for text, want := range map[string]string{
		"{\n \"queues\": [\n  {\"name\": \"é\",}\n]}": "line 3, column 16",
		`{"queues": [`:                           "line 1, column 13: the file ends",
		`{"queues": []} {}`:                      "column 16: more follows",
		"{\"queues\": [{\"name\": \"gr\xf6\"}]}": "column 25: this is not UTF-8",
		`{"users": [{"password": hunter2}]}`:     "column 25",
		" ":                                      "it is empty",
		`[1]`:                                    "no definitions file",
		`{"name": "a package"}`:                  "no definitions file",
		`{"queues": {"a": 1}}`:                   `"queues" is no list`,
		`{"queues": ["a"]}`:                      "entry 1",
		strings.Repeat("[", 20_000):              "exceeded max depth",
	} {
		if _, err := topology.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(folderOf(t, map[string]string{"f": ""}), "f")
	if err := os.Truncate(path, 1<<30); err != nil {
		t.Fatal(err)
	}
	if _, err := topology.Read(path); err == nil || !strings.Contains(err.Error(), "limit of 128 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderIsLoadedInOrder(t *testing.T) {
	const binding = `{"bindings": [{"source": "amq.direct", "destination": "q", "destination_type": "queue", "routing_key": "k"}]}`
	files, err := topology.Read(folderOf(t, map[string]string{"1.json": binding, "2.json": `{"queues": [{"name": "q"}]}`, "3": binding, ".hidden": "?"}))
	m := build(files)
	if err != nil || len(m.Bindings) != 1 || len(m.Remarks) != 1 || m.Remarks[0].Trouble != topology.Dangling {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestWhatIsLoadedHoldsNoSecretAndNoOtherBroker(t *testing.T) {
	file, err := topology.Parse([]byte(`{
		"users": [{"name": "SECRET", "password": "SECRET"}], "vhosts": [{"name": "/", "description": "SECRET"}],
		"parameters": [{"component": "shovel", "name": "s", "value": {"src-uri": "amqp://SECRET"}}],
		"policies": [{"name": "p", "pattern": "", "definition": {"federation-upstream": "SECRET"}},
			{"name": "ha", "pattern": "q", "priority": 1, "definition": {"ha-mode": "nodes", "ha-params": ["rabbit@SECRET"]}}],
		"queues": [{"name": "q", "durable": true, "auto_delete": false, "arguments": {"x-token": "SECRET"}}],
		"exchanges": [{"name": "x", "type": "direct", "durable": true, "arguments": {"token": "SECRET"}}],
		"bindings": [{"source": "x", "destination": "q", "destination_type": "queue", "routing_key": "", "arguments": {"token": "SECRET"}}]}`))
	m := topology.Build([]topology.File{file}, topology.Target{Version: "3.10", Nodes: 3})
	text, _ := json.Marshal([]any{m, m.Entries()})
	if err != nil || strings.Contains(string(text), "SECRET") || len(m.Entries()[topology.Bindings]) != 1 {
		t.Errorf("got %s, %v", text, err)
	}
	if diff := cmp.Diff(map[string]int{"users": 1, "shovels": 1}, m.LeftOut); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	example, err := os.ReadFile("../../examples/definitions/mended.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Fuzz(func(t *testing.T, text []byte) {
		file, err := topology.Parse(text)
		if err != nil {
			return
		}
		m := build([]topology.File{file})
		audit.Model(m, nil)
		if _, err := json.Marshal([]any{m, m.Entries()}); err != nil {
			t.Error(err)
		}
	})
}
