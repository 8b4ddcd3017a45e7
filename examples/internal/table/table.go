// Package table reads columns of numbers from a CSV file, as people and spreadsheets save it.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weakentropy/weakentropy/internal/guard"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 1 << 28

// Table holds the columns of a file.
type Table struct {
	// Columns holds the values under each name that the header has. An empty cell of an optional column is NaN.
	Columns map[string][]float64
	// Lines holds the line number of each row.
	Lines []int
}

// Read reads the required and the optional columns of a file, whose names must be in lower case.
//
// The header is the first line that has all required names, in any letter case and with any unit in
// brackets, separated by commas, semicolons or tabs. Lines above it, empty rows and other columns are
// skipped. Numbers may have decimal commas unless commas separate them.
func Read(path string, required []string, optional ...string) (*Table, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	for _, separator := range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		if header := findHeader(reader, required); header != nil {
			t, err := readRows(reader, header, required, optional)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			return t, nil
		}
	}
	return nil, fmt.Errorf("%s has no header line with the columns %s; add one, and separate the columns by commas, semicolons or tabs",
		path, strings.Join(required, " and "))
}

func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s has %d bytes, expected at most %d; split it", path, info.Size(), MaxBytes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, MaxBytes), unicode.BOMOverride(transform.Nop)))
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), errors.Join(err, file.Close())
}

// findHeader returns the names of the header, or nil.
func findHeader(reader *csv.Reader, required []string) []string {
	for {
		names, err := reader.Read()
		if err != nil {
			return nil
		}
		for i, name := range names {
			if unit := strings.IndexAny(name, "(["); unit >= 0 {
				name = name[:unit]
			}
			names[i] = strings.ToLower(strings.Trim(name, " \t\u00a0\""))
		}
		if !slices.ContainsFunc(required, func(name string) bool { return !slices.Contains(names, name) }) {
			return names
		}
	}
}

func readRows(reader *csv.Reader, header, required, optional []string) (*Table, error) {
	t := &Table{Columns: map[string][]float64{}}
	names := slices.DeleteFunc(slices.Concat(required, optional), func(name string) bool { return !slices.Contains(header, name) })
	for _, name := range names {
		if slices.Contains(header[slices.Index(header, name)+1:], name) {
			return nil, fmt.Errorf("the header has two columns %q; rename one", name)
		}
	}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if isBlank(cells) {
			continue
		}
		if len(cells) > len(header) && !isBlank(cells[len(header):]) {
			return nil, fmt.Errorf("line %d has %d cells and the header %d; with decimal commas, separate the columns by semicolons", line, len(cells), len(header))
		}
		cells = append(cells, make([]string, len(header))...)
		for _, name := range names {
			value, err := parseNumber(cells[slices.Index(header, name)], slices.Contains(required, name))
			if err != nil {
				return nil, fmt.Errorf("line %d, column %q: %w", line, name, err)
			}
			t.Columns[name] = append(t.Columns[name], value)
		}
		t.Lines = append(t.Lines, line)
	}
	if len(t.Lines) == 0 {
		return nil, errors.New("there is no row below the header; add some")
	}
	return t, nil
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

func parseNumber(cell string, isRequired bool) (float64, error) {
	if cell = strings.TrimSpace(cell); cell == "" && !isRequired {
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "−", "-").Replace(cell), 64)
	if err != nil || !guard.Finite(value) {
		return 0, fmt.Errorf("%q is not a number; write one such as 1.5, with no unit and no thousands separator", cell)
	}
	return value, nil
}
