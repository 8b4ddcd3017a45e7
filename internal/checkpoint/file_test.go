package checkpoint

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDamagedFilesAreRefused(t *testing.T) {
	data, err := Encode(Run{Weights: [][]float64{{1, 2}}})
	require.NoError(t, err)
	read := func(data []byte) error {
		_, err := Decode[Run](bytes.NewReader(data))
		return err
	}
	require.NoError(t, read(data))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		require.Error(t, read(flipped))
		require.Error(t, read(data[:i]))
	}
	require.ErrorContains(t, read(data[:len(data)-1]), "truncated")
	require.ErrorContains(t, read([]byte("t,x,u\n")), "not a weakentropy checkpoint")
	require.ErrorContains(t, read([]byte("weakentropy model 2\n")), "not a weakentropy checkpoint")
	require.ErrorContains(t, read([]byte("weakentropy checkpoint 4\n")), "upgrade")
	require.ErrorContains(t, read([]byte("weakentropy checkpoint 1\n")), "reads 2 to 3")
}

// The test runs itself as a child that saves over and over, and kills it.
func TestKilledWriterLeavesAWholeFile(t *testing.T) {
	const variable = "WEAKENTROPY_TEST_SAVE_TO"
	content := Run{Weights: [][]float64{slices.Repeat([]float64{1.0 / 3}, 1<<17)}}
	if path := os.Getenv(variable); path != "" {
		for range 1000 {
			require.NoError(t, Write(path, content))
			fmt.Println("saved")
		}
		return
	}
	for range 8 {
		path := filepath.Join(t.TempDir(), "run")
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+path)
		output, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		require.True(t, bufio.NewScanner(output).Scan())
		// Kill it when it is seen to write: beside the file or, wrongly, into it.
		whole, err := os.Stat(path)
		require.NoError(t, err)
		for range 1 << 20 {
			entries, _ := os.ReadDir(filepath.Dir(path))
			if now, err := os.Stat(path); len(entries) != 1 || err != nil || now.Size() != whole.Size() {
				break
			}
		}
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
		actual, err := Read[Run](path)
		require.NoError(t, err)
		require.True(t, slices.Equal(content.Weights[0], actual.Weights[0]))

		// A later call removes what the child left, once that is old.
		for _, leftover := range listFiles(t, filepath.Dir(path)) {
			require.NoError(t, os.Chtimes(leftover, time.Time{}, time.Now().AddDate(0, 0, -1)))
		}
		require.NoError(t, Write(path, content))
		require.Equal(t, []string{path}, listFiles(t, filepath.Dir(path)))
	}
}

func listFiles(t *testing.T, directory string) []string {
	paths, err := filepath.Glob(filepath.Join(directory, "*"))
	require.NoError(t, err)
	return paths
}

func TestOversizedFileIsRefusedByItsSize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	require.NoError(t, Write(path, Run{}))
	require.NoError(t, os.Truncate(path, maxFileSize+1))
	_, err := Read[Run](path)
	require.ErrorContains(t, err, "it has 4294967297 bytes")
}
