package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStockModelLearnsTheShock(t *testing.T) {
	l1, err := run(3000)
	require.NoError(t, err)
	require.Less(t, l1, 0.01)
}
