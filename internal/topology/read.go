// Package topology models what a broker makes of a definitions file: its queues' effective settings, and its routing.
package topology

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes bounds all files together. An export of 100,000 queues and bindings has a third of that.
const maxBytes = 128 << 20

// Object is a JSON object as a file has it. Its numbers are json.Number.
type Object = map[string]any

// Section names a list in a definitions file.
type Section string

// The sections that are modelled, in the order in which a broker loads them.
const (
	VHosts     Section = "vhosts"
	Exchanges  Section = "exchanges"
	Policies   Section = "policies"
	Parameters Section = "parameters"
	Queues     Section = "queues"
	Bindings   Section = "bindings"
)

// The sections that are not.
const (
	users            Section = "users"
	permissions      Section = "permissions"
	topicPermissions Section = "topic_permissions"
	globalParameters Section = "global_parameters"
)

var sections = []Section{users, VHosts, permissions, Exchanges, topicPermissions, globalParameters, Policies, Parameters, Queues, Bindings}

// File is one definitions file. It may hold secrets.
type File struct {
	// Digest tells it from any other.
	Digest [sha256.Size]byte
	lists  map[Section][]Object
	// top is the whole file, for the keys of a single vhost's export.
	top Object
}

// Read reads a file, or every file of a folder in the order of their names, as a broker does.
func Read(path string) (files []File, _ error) {
	paths, err := filesAt(path)
	if err != nil {
		return nil, err
	}
	room := int64(maxBytes)
	for _, path := range paths {
		text, err := readText(path, &room)
		if err != nil {
			return nil, err
		}
		file, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, file)
	}
	return files, nil
}

func filesAt(path string) (paths []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// A mounted ConfigMap keeps its real files in hidden folders.
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("the folder %s holds no file", path)
	}
	return paths, err
}

// readText returns a file as UTF-8, and takes its size off room.
func readText(path string, room *int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if info.Size() <= *room {
		text.Grow(int(info.Size()) + bytes.MinRead)
		_, err = text.ReadFrom(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), *room+1))
	}
	if *room -= max(info.Size(), int64(text.Len())); *room < 0 {
		return nil, fmt.Errorf("with %s, the definitions are larger than the limit of %d MiB", path, maxBytes>>20)
	}
	return text.Bytes(), err
}

// Parse reads the text of one file. Its errors quote none of it but a single character.
func Parse(text []byte) (File, error) {
	if !utf8.Valid(text) {
		at := 0
		for r, size := utf8.DecodeRune(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[at:]) {
			at += size
		}
		return File{}, broken(text, at, errors.New("this is not UTF-8; save the file as that"))
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); {
	case isSyntax:
		return File{}, broken(text, int(syntax.Offset)-1, err)
	case errors.Is(err, io.EOF):
		return File{}, errors.New("it is empty, and so no definitions file")
	case err != nil:
		return File{}, broken(text, len(text), errors.New("the file ends in the middle of a value"))
	case len(rest) > 0:
		return File{}, broken(text, len(text)-len(rest), errors.New("more follows the end of the definitions"))
	}
	file, err := fileOf(value)
	file.Digest = sha256.Sum256(text)
	return file, err
}

func broken(text []byte, offset int, cause error) error {
	before := text[:max(0, offset)]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("broken JSON at line %d, column %d: %w", bytes.Count(before, []byte("\n"))+1, column, cause)
}

func fileOf(value any) (File, error) {
	top, _ := value.(Object)
	if !slices.ContainsFunc(sections, func(s Section) bool { return top[string(s)] != nil }) {
		return File{}, errors.New(`it is JSON, but no definitions file: want an object with lists such as "queues", "exchanges" and "bindings"`)
	}
	file := File{lists: map[Section][]Object{}, top: top}
	for _, section := range sections {
		list, isList := top[string(section)].([]any)
		if !isList && top[string(section)] != nil {
			return File{}, fmt.Errorf("it is no definitions file: %q is no list", section)
		}
		for i, entry := range list {
			item, isObject := entry.(Object)
			if !isObject {
				return File{}, fmt.Errorf("it is no definitions file: entry %d of %q is no object", i+1, section)
			}
			file.lists[section] = append(file.lists[section], item)
		}
	}
	return file, nil
}
