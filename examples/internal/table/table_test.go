package table_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/examples/internal/table"
)

func read(t *testing.T, text string) (*table.Table, error) {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return table.Read(path, []string{"t", "x"}, "h")
}

func TestSavedFormsReadAlike(t *testing.T) {
	for _, text := range []string{
		"t,x\n1.5,2\n3,-4\n",
		"t,x\r1.5,2\r3,-4\r",
		"\ufeffT , X\r\n1.5, 2\r\n,\r\n\r\n3,-4,\r\n",
		"Run 7; gauges\n\nx [m];note;t (s)\n2;a;1,5\n−4;;3",
		"\"t\"\t\"x\"\n1.5e0\t2\n3\t-4\n",
	} {
		actual, err := read(t, text)
		require.NoError(t, err)
		require.Equal(t, map[string][]float64{"t": {1.5, 3}, "x": {2, -4}}, actual.Columns, text)
	}
}

func TestEmptyOptionalCellIsMissing(t *testing.T) {
	actual, err := read(t, "t,x,h\n1,2,\n\n3,4,5\n")
	require.NoError(t, err)
	require.True(t, math.IsNaN(actual.Columns["h"][0]))
	require.InDelta(t, 5, actual.Columns["h"][1], 0)
	require.Equal(t, []int{2, 4}, actual.Lines)
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"time,x\n1,2":       "no header line with the columns t and x",
		"t,x\n":             "no row",
		"t,x,T\n1,2,3":      `two columns "t"`,
		"t,x\n1,5,2":        "line 2 has 3 cells",
		"t,x\n1,2\n3,":      `line 3, column "x": "" is not a number`,
		"t;x\n1.000,5;2":    "thousands separator",
		"t,x,h\n1,2,NaN":    `"NaN" is not a number`,
		"t,x,h\n1,2,0.5 cm": "no unit",
	} {
		_, err := read(t, text)
		require.ErrorContains(t, err, expected)
	}
}
