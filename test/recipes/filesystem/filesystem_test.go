//go:build integration

// Package filesystem_test runs the allow-reads recipe against the real filesystem server.
package filesystem_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

const originalText = "original text"

// A fixture is the real server, with a directory that holds notes.txt.
type fixture struct {
	*recipetest.Client
	server         claudetest.Server
	dir, notesPath string
}

func newFixture(c *recipetest.Client) fixture {
	packageDir := claudetest.FindServerPackage(c.T, "filesystem", "@modelcontextprotocol/server-filesystem", "2026.8.31")
	f := fixture{Client: c, dir: filepath.Join(c.ProjectDir, "data")}
	f.notesPath = filepath.Join(f.dir, "notes.txt")
	c.RequireNoError(os.Mkdir(f.dir, 0o700))
	c.WriteFile(f.notesPath, originalText)
	f.server = c.AddServer("filesystem", claudetest.FindNode(c.T), filepath.Join(packageDir, "dist", "index.js"), f.dir)
	return f
}

func (f fixture) buildReadCalls() claudetest.ParallelCalls {
	calls := claudetest.ParallelCalls{
		f.server.NewCall("read_multiple_files", claudetest.Arguments{"paths": []string{f.notesPath}}),
		f.server.NewCall("search_files", claudetest.Arguments{"path": f.dir, "pattern": "*.txt"}),
		f.server.NewCall("list_allowed_directories", nil),
	}
	for _, tool := range []string{"read_file", "read_text_file", "read_media_file", "get_file_info"} {
		calls = append(calls, f.server.NewCall(tool, claudetest.Arguments{"path": f.notesPath}))
	}
	for _, tool := range []string{"list_directory", "list_directory_with_sizes", "directory_tree"} {
		calls = append(calls, f.server.NewCall(tool, claudetest.Arguments{"path": f.dir}))
	}
	return calls
}

func (f fixture) runWriteCalls() {
	edits := []map[string]string{{"oldText": "original", "newText": "edited"}}
	f.RunTurn(
		f.server.NewCall("write_file", claudetest.Arguments{"path": filepath.Join(f.dir, "new.txt"), "content": "new text"}),
		f.server.NewCall("edit_file", claudetest.Arguments{"path": f.notesPath, "edits": edits}),
		f.server.NewCall("move_file", claudetest.Arguments{"source": f.notesPath, "destination": filepath.Join(f.dir, "moved.txt")}),
		f.server.NewCall("create_directory", claudetest.Arguments{"path": filepath.Join(f.dir, "subdirectory")}))
}

// listFiles returns "NAME: TEXT" for each file in the directory, and "NAME/" for each subdirectory.
func (f fixture) listFiles() (files []string) {
	entries, err := os.ReadDir(f.dir)
	f.RequireNoError(err)
	for _, entry := range entries {
		if entry.IsDir() {
			files = append(files, entry.Name()+"/")
			continue
		}
		data, err := os.ReadFile(filepath.Join(f.dir, entry.Name()))
		f.RequireNoError(err)
		files = append(files, entry.Name()+": "+string(data))
	}
	return files
}

func TestReadsRunThoughNoToolIsAllowed(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("allow-reads")
		f := newFixture(c)
		c.AllowedTools = nil
		calls := f.buildReadCalls()
		results := c.RunTurn(calls)

		for _, result := range results {
			if result.IsError {
				c.T.Errorf("a read failed: %+v", result)
			}
		}
		if !strings.Contains(results[0].Text, originalText) {
			c.T.Errorf("the first read gave %+v, expected %q", results[0], originalText)
		}
		c.ExpectEqual("calls", c.ReadDecisions("call"), slices.Repeat([]string{"accept filesystem-reads"}, len(calls))...)
	})
}

func TestNoWriteRunsThoughEveryToolIsAllowed(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		c.UseRecipe("allow-reads")
		f := newFixture(c)
		f.runWriteCalls()

		c.ExpectEqual("files", f.listFiles(), "notes.txt: "+originalText)
		c.ExpectEqual("calls", c.ReadDecisions("call"), slices.Repeat([]string{"ask filesystem-changes"}, 4)...)
	})
}

// This shows that it is the recipe which stops the writes.
func TestWithNoRulesEveryWriteRuns(t *testing.T) {
	recipetest.RunOnEachRevision(t, func(c *recipetest.Client) {
		f := newFixture(c)
		f.runWriteCalls()

		c.ExpectEqual("files", f.listFiles(), "moved.txt: edited text", "new.txt: new text", "subdirectory/")
	})
}
