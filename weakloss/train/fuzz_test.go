package train

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzResume gives the reader payloads with a valid checksum, and trains on from any
// that it accepts. Whatever happens must be a result or a plain error.
func FuzzResume(f *testing.F) {
	stored, err := os.ReadFile(getFixturePath("version2-dam.checkpoint"))
	require.NoError(f, err)
	f.Add(stored[:len(stored)-sha256.Size])
	f.Add([]byte("weakentropy checkpoint 2\n\x03\x04\x00\x00"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		path, sum := filepath.Join(t.TempDir(), "run"), sha256.Sum256(payload)
		require.NoError(t, os.WriteFile(path, slices.Concat(payload, sum[:]), 0o600))
		if _, err := solveFixture(Settings{Resume: path}); err != nil {
			require.NotContains(t, err.Error(), "panicked")
		}
	})
}
