package viz

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

var errNoWriter = errors.New("viz: the writer is nil; pass a file or a buffer")

// makeDistinct returns names that are not empty, and differ from each other and from those of the first axes.
func makeDistinct(names []string, axisCount int) []string {
	var used []string
	for axis := range axisCount {
		used = append(used, quadrature.AxisName(axis))
	}
	for _, name := range names {
		distinct := cmp.Or(name, "u")
		for number := 2; slices.Contains(used, distinct); number++ {
			distinct = fmt.Sprint(cmp.Or(name, "u"), "_", number)
		}
		used = append(used, distinct)
	}
	return used[axisCount:]
}

// CSV writes a header, and then for each point a row of t, x, … and the primitive variables.
// A name that is repeated gets a suffix, and one that starts like a formula gets an apostrophe.
func CSV(w io.Writer, p weakloss.Problem, solution weakloss.Predictor, points []float64) error {
	if w == nil {
		return errNoWriter
	}
	t, err := tabulate(p, func() []float64 { return points }, Solution{Predict: solution})
	if err != nil {
		return err
	}
	n, out := len(p.Domain), csv.NewWriter(w)
	var record []string
	for axis := range n {
		record = append(record, quadrature.AxisName(axis))
	}
	for _, name := range makeDistinct(t.names, n) {
		if strings.ContainsAny(name[:1], "=+-@\t\r") { // A spreadsheet would run it as a formula.
			name = "'" + name
		}
		record = append(record, name)
	}
	err = out.Write(record)
	for i := 0; err == nil && i < len(points)/n; i++ {
		for axis, x := range points[i*n:][:n] {
			record[axis] = strconv.FormatFloat(x, 'g', -1, 64)
		}
		for j, column := range t.values[0] {
			record[n+j] = strconv.FormatFloat(column[i], 'g', -1, 64)
		}
		err = out.Write(record)
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

// VTK writes the solution at one time in the legacy VTK format, which ParaView and
// VisIt read. The points are the centres of a grid with the given cells per axis.
func VTK(w io.Writer, p weakloss.Problem, solution weakloss.Predictor, time float64, cells int) error {
	const most = 1 << 24
	if w == nil {
		return errNoWriter
	}
	if cells < 1 || math.Pow(float64(cells), float64(p.Dims())) > most {
		return fmt.Errorf("viz: %d cells per axis; use at least 1, and at most %d in all", cells, most)
	}
	grid := func() []float64 { return slice(p.Domain, time, cells, []int{1, 2, 3}[:p.Dims()]...) }
	t, err := tabulate(p, grid, Solution{Predict: solution})
	if err != nil {
		return err
	}
	counts, origin, spacing := [3]int{1, 1, 1}, [3]float64{}, [3]float64{1, 1, 1}
	for axis := range p.Dims() {
		counts[axis], origin[axis], spacing[axis] = cells, t.points[axis+1], p.Domain.Length(axis+1)/float64(cells)
	}
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	_, _ = fmt.Fprintf(out, "# vtk DataFile Version 3.0\nt = %g\nASCII\nDATASET STRUCTURED_POINTS\n"+
		"DIMENSIONS %d %d %d\nORIGIN %g %g %g\nSPACING %g %g %g\nPOINT_DATA %d\n", time, counts[0], counts[1], counts[2],
		origin[0], origin[1], origin[2], spacing[0], spacing[1], spacing[2], len(t.values[0][0]))
	names := makeDistinct(t.names, 0)
	for j, column := range t.values[0] {
		_, _ = fmt.Fprintf(out, "SCALARS %s double 1\nLOOKUP_TABLE default\n", url.PathEscape(names[j]))
		for _, value := range column {
			_, _ = fmt.Fprintln(out, value)
		}
	}
	return out.Flush()
}
