//go:build unix

package atomicfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/internal/atomicfile"
)

func requireContent(t *testing.T, expected, path string) {
	t.Helper()
	actual, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, expected, string(actual))
}

func getMode(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestNewFileFollowsTheUmaskAndAnOldOneKeepsItsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	require.NoError(t, atomicfile.Write("file", nil))
	require.Equal(t, fs.FileMode(0o640), getMode(t, "file"))
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		require.NoError(t, os.Chmod("file", mode))
		require.NoError(t, atomicfile.Write("file", []byte("old")))
		require.Equal(t, mode, getMode(t, "file"))
	}
	require.NoError(t, os.Chmod("file", 0o444))
	require.ErrorIs(t, atomicfile.Write("file", []byte("new")), fs.ErrPermission)
	requireContent(t, "old", "file")
}

func TestLinksAreFollowedAndKept(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("a/b", 0o700))
	for link, target := range map[string]string{"directory": "a/b", "a/b/link": "../target", "link": "directory/link", "cycle": "cycle"} {
		require.NoError(t, os.Symlink(target, link))
	}
	for _, content := range []string{"created", "replaced"} {
		require.NoError(t, atomicfile.Write("link", []byte(content)))
		requireContent(t, content, "a/target")
		require.Equal(t, fs.ModeSymlink, getMode(t, "link").Type())
	}
	require.ErrorIs(t, atomicfile.Write("cycle", nil), syscall.ELOOP)
}

func TestOnlyRegularFilesAreReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("fifo", 0o600))
	for _, path := range []string{"fifo", "."} {
		require.ErrorContains(t, atomicfile.Write(path, nil), "expected a regular file")
		require.ErrorContains(t, atomicfile.MoveAside(path), "expected a regular file")
	}
	require.ErrorIs(t, atomicfile.Write("missing/file", nil), fs.ErrNotExist)
	require.NoError(t, atomicfile.Write(strings.Repeat("a", 255), nil))
}

func TestMoveAsideOverwritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	for _, content := range []string{"first", "", "second", "third"} {
		require.NoError(t, atomicfile.MoveAside(path))
		require.NoError(t, atomicfile.Write(path, []byte(content)))
	}
	requireContent(t, "first", path+".1")
	requireContent(t, "second", path+".2")
	requireContent(t, "third", path)
}
