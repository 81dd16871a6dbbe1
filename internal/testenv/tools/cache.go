package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// CacheVariable names the environment variable that moves the download cache.
const CacheVariable = "AGENTPLANE_CACHE"

func cacheDir() (string, error) {
	if dir := os.Getenv(CacheVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set %s to a folder for downloads: %w", CacheVariable, err)
	}
	return filepath.Join(dir, "terraform-provider-agentplane"), nil
}

// cached returns the cache folder of that name. Unless some process has filled it to the end, it calls fill, which
// must create it. The folder is filled in place because conda environments cannot be moved.
func cached(ctx context.Context, name string, fill func(ctx context.Context, dir string) error) (string, error) {
	root, err := cacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	marker := filepath.Join(dir, ".complete")

	return dir, WithLock(ctx, dir+".lock", func() error {
		if _, err := os.Stat(marker); err == nil {
			return nil
		}
		fmt.Fprintf(os.Stderr, "Installing %s into %s (first run only)\n", name, root)
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := fill(ctx, dir); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o600)
	})
}

// WithLock calls do while no other process or goroutine holds the lock file.
func WithLock(ctx context.Context, file string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return err
	}
	lock := flock.New(file)
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", file, err)
	}
	defer lock.Close()
	return do()
}

// Run runs a command quietly, and returns its output as part of the error if it fails.
func Run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
