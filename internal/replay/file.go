package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxFileBytes is far more than the 2 MiB that the server can replay, since a file is indented and also holds the manifest.
const maxFileBytes = 64 << 20

// CheckPath refuses a path that does not mean what it seems to.
func CheckPath(path string) (string, error) {
	switch path = strings.TrimSpace(path); {
	case path == "" || os.IsPathSeparator(path[len(path)-1]):
		return "", fmt.Errorf("%q does not name a file", path)
	case strings.HasPrefix(path, "~/"):
		return "", fmt.Errorf("%q would be in a folder named ~. For the home folder, use pathexpand()", path)
	}
	return path, nil
}

// Load reads a fixture file. The error is fs.ErrNotExist if there is none.
func Load(path string) (Fixture, error) {
	text, err := readFile(path)
	if err != nil {
		return Fixture{}, err
	}
	fixture, err := Parse(text)
	if err != nil {
		return Fixture{}, fmt.Errorf("%s is not a checkpoint: %w. Save one with the agentplane_save_checkpoint action, or with a Chidori SDK", path, err)
	}
	return fixture, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	return os.ReadFile(filepath.Clean(path))
}

// Save writes the fixture, whole or not at all, to a file that only its owner can read. It replaces
// an earlier checkpoint or an empty file, and nothing else.
func (f Fixture) Save(path string) error {
	existing, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := Parse(existing); err != nil && len(existing) > 0 {
		return fmt.Errorf("%s was left as it is, because it holds something other than a checkpoint. Choose another path, or delete the file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// CreateTemp gives mode 0600, and the rename keeps it whatever mode an earlier file had.
	file, err := os.CreateTemp(filepath.Dir(path), ".checkpoint-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(f), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
