// Package docs tests the manual.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// files returns the text of the project's files with an extension.
func files(t *testing.T, extension string) map[string]string {
	root, found := os.DirFS("../.."), map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && path.Ext(name) == extension {
			var text []byte
			text, err = fs.ReadFile(root, name)
			found[name] = string(text)
		}
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

// Each Go snippet is a piece of an example, which go test compiles and runs.
func TestSnippetsAreCompiled(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var compiled strings.Builder
	for name, code := range files(t, ".go") {
		if strings.HasPrefix(name, "examples/") || strings.HasSuffix(name, "_test.go") {
			compiled.WriteString(squeeze(code))
		}
	}
	snippets := 0
	for name, text := range files(t, ".md") {
		for _, match := range regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllStringSubmatch(text, -1) {
			require.True(t, strings.Contains(compiled.String(), squeeze(match[1])), "%s has a snippet that no example holds:\n%s", name, match[1])
			snippets++
		}
	}
	require.Positive(t, snippets)
}

func TestLinksLeadSomewhere(t *testing.T) {
	for name, text := range files(t, ".md") {
		for _, match := range regexp.MustCompile(`\]\(([^:)#]+)[)#]`).FindAllStringSubmatch(text, -1) {
			_, err := os.Stat(path.Join("../..", path.Dir(name), match[1]))
			require.NoError(t, err, name)
		}
	}
}
