// Package atomicfile replaces files so that a path always holds the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// staleAge is the age from which a temporary file is assumed to be that of a dead process.
const staleAge = time.Hour

// Write replaces the content of a regular file, or creates it. It follows symbolic links and keeps the
// permissions of an existing file. It also removes the temporary files of earlier calls that were killed.
func Write(path string, data []byte) error {
	target, existing, err := resolve(path)
	if err != nil {
		return err
	}
	directory, name := filepath.Split(target)
	// A hash keeps the name short, as that of the target may be as long as the file system allows.
	hash := sha256.Sum256([]byte(name))
	prefix := fmt.Sprintf("weakentropy-%x.tmp", hash[:8])
	temporary := directory + prefix + rand.Text()
	if err = writeNew(temporary, data, existing); err == nil {
		err = os.Rename(temporary, target)
	}
	if err != nil {
		_ = os.Remove(temporary) // It may not exist.
		return err
	}
	removeStaleFiles(directory, prefix)
	return syncDirectory(directory)
}

// MoveAside renames a file to the first unused name of the form NAME.1, NAME.2 and so on. It does
// nothing if there is no file, or if that is empty.
func MoveAside(path string) error {
	target, existing, err := resolve(path)
	if err != nil || existing == nil || existing.Size() == 0 {
		return err
	}
	for number := 1; ; number++ {
		backup := fmt.Sprint(target, ".", number)
		if _, err := os.Lstat(backup); errors.Is(err, fs.ErrNotExist) {
			return os.Rename(target, backup)
		} else if err != nil {
			return err
		}
	}
}

// resolve follows symbolic links to a file that need not exist. It returns an error if that exists
// and must not be replaced. No path is cleaned, as ".." after a link is not lexical.
func resolve(path string) (target string, existing fs.FileInfo, err error) {
	existing, err = os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", nil, err
	case !existing.Mode().IsRegular():
		return "", nil, fmt.Errorf("it has the mode %v, expected a regular file", existing.Mode())
	case existing.Mode().Perm()&0o222 == 0:
		return "", nil, fmt.Errorf("it is read-only: %w", fs.ErrPermission)
	}
	for { // Stat has failed if the links form a cycle.
		link, err := os.Readlink(path)
		if err != nil {
			return path, existing, nil //nolint:nilerr // It is no link.
		}
		if directory, _ := filepath.Split(path); !filepath.IsAbs(link) {
			link = directory + link
		}
		path = link
	}
}

// writeNew creates a file with the permissions of an existing one, or else with those of the umask.
func writeNew(path string, data []byte, existing fs.FileInfo) error {
	permissions := fs.FileMode(0o666)
	if existing != nil {
		permissions = existing.Mode().Perm()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return fmt.Errorf("choose a directory that exists and is writable: %w", errors.Unwrap(err))
	}
	if existing != nil {
		_ = file.Chmod(permissions) // It only undoes the umask, and some file systems refuse it.
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func removeStaleFiles(directory, prefix string) {
	entries, _ := os.ReadDir(directory + ".") // A failure leaves them for a later call.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAge {
			_ = os.Remove(directory + entry.Name())
		}
	}
}

// syncDirectory makes a rename durable, where the system and the permissions allow that.
func syncDirectory(directory string) error {
	file, err := os.Open(directory + ".")
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if runtime.GOOS == "windows" || errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
