package cli

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/weakentropy/weakentropy/internal/atomicfile"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// networkVersion is the format version of a saved network. It covers the meaning of the network's inputs too.
const networkVersion = 3

// maxNetworkBytes is far above the size of any network that an example trains.
const maxNetworkBytes = 1 << 26

// Network is a trained network in a JSON file.
type Network struct {
	// Command is the example that saved it, and Task what it was trained for.
	Command, Task string
	Version       int
	Weights       nn.Weights
}

// SaveNetwork writes a network atomically, unless the path is empty.
func SaveNetwork(path string, n Network) error {
	if path == "" {
		return nil
	}
	n.Version = networkVersion
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// LoadNetwork reads a network that a command saved for one of the tasks.
func LoadNetwork(path, command string, tasks []string) (n Network, err error) {
	file, err := os.Open(path)
	if err != nil {
		return n, err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	if err = json.UnmarshalRead(io.LimitReader(file, maxNetworkBytes), &n); err == nil {
		err = n.Weights.Validate()
	}
	switch {
	case err != nil:
		return n, fmt.Errorf("%s holds no whole network; write one with -save: %w", path, err)
	case n.Command != command || n.Version != networkVersion || !slices.Contains(tasks, n.Task):
		return n, fmt.Errorf("%s is of the command %q for %q, in version %d; expected %q for one of %v, in version %d",
			path, n.Command, n.Task, n.Version, command, tasks, networkVersion)
	}
	return n, nil
}
