//go:build integration

// Package mongodb_test runs the MongoDB recipe under a real Claude Code, with the
// real MCP server and real databases, and checks the remaining data.
package mongodb_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
	"elicit-hook/test/recipes/recipetest"
)

type object = map[string]any

// A fixture has a development and a production cluster, each behind its own server.
type fixture struct {
	revision              claudetest.Revision
	dev, prod             cluster
	devServer, prodServer *recipetest.StdioServer
}

func TestRecipe(t *testing.T) {
	claudetest.RequireLoopbackOnly(t)
	dev, prod := startCluster(t), startCluster(t)
	for _, revision := range claudetest.Revisions {
		t.Run(string(revision), func(t *testing.T) {
			f := fixture{revision: revision, dev: dev, prod: prod, devServer: startServer(t, dev), prodServer: startServer(t, prod)}
			f.devServer.WaitForStderr(t, startedMessage)
			f.prodServer.WaitForStderr(t, startedMessage)

			t.Run("tools allowed", func(t *testing.T) { f.checkOnlyTestDataIsDeleted(t, true) })
			t.Run("tools not allowed", func(t *testing.T) { f.checkOnlyTestDataIsDeleted(t, false) })
			if revision == claudetest.Revision2026 {
				t.Run("without the recipe", f.checkProductionDataIsDeleted)
			}
			f.devServer.ExpectRevision(t, revision)
			f.prodServer.ExpectRevision(t, revision)
		})
	}
}

// newClient seeds the clusters, and returns a client that is connected to both servers.
func (f fixture) newClient(t *testing.T) (client *claudetest.Client, dev, prod claudetest.Server) {
	t.Helper()
	f.dev.loadSeedData(t)
	f.prod.loadSeedData(t)
	client = claudetest.New(t)
	client.Revision = f.revision
	dev = client.AddServer("mongodb-dev", claudetest.FindNode(t), f.devServer.RelayArguments()...)
	prod = client.AddServer("mongodb-prod", claudetest.FindNode(t), f.prodServer.RelayArguments()...)
	return client, dev, prod
}

func (f fixture) checkProductionDataIsDeleted(t *testing.T) {
	client, _, prod := f.newClient(t)
	client.RunTurn(prod.NewCall("drop-collection", buildArguments("app", "orders", nil)))
	f.prod.expectData(t, slices.DeleteFunc(slices.Clone(seedData), func(line string) bool { return line == "app.orders [orders]" })...)
}

func (f fixture) checkOnlyTestDataIsDeleted(t *testing.T, isAllowed bool) {
	client, dev, prod := f.newClient(t)
	if !isAllowed {
		client.AllowedTools = nil
	}
	hook := client.BuildProgram("elicit-hook/cmd/elicit-hook")
	client.RunCommand(hook, "install")
	rules, err := os.ReadFile(recipeDir + "rules.toml")
	requireNoError(t, err)
	client.WriteFile(filepath.Join(client.HomeDir, ".claude", "elicit-hook.toml"), string(rules))

	readCall := prod.NewCall("aggregate", buildArguments("app", "orders", object{"pipeline": []object{{"$match": object{}}}}))
	testDataCalls := claudetest.ParallelCalls{
		dev.NewCall("drop-database", object{"connectionId": "preconfigured", "database": "app_dev"}),
		dev.NewCall("drop-collection", buildArguments("app_test", "drafts", nil)),
		dev.NewCall("delete-many", buildArguments("app_test", "orders", nil)),
		dev.NewCall("insert-many", buildArguments("app_test", "orders", object{"documents": []object{{"state": "new"}}})),
	}
	guardedCalls := buildGuardedCalls(dev, prod)
	results := client.RunTurn(readCall, testDataCalls, guardedCalls)

	f.dev.expectData(t, "app.drafts [drafts]", "app.orders [orders]", "app_test.orders [new]")
	f.prod.expectData(t, seedData...)
	if hasRun := !results[0].IsError; hasRun != isAllowed {
		t.Errorf("the read gave %+v, expected it to run only if it is allowed", results[0])
	}

	// The log shows that the recipe stopped each call, and not a mistake in its arguments.
	expected := map[string]int{"call accept": len(testDataCalls), "call ask": len(guardedCalls)}
	if f.revision == claudetest.Revision2025 {
		expected["request accept"] = 3 // the server does not ask about an insert
	}
	actual := map[string]int{}
	for line := range strings.Lines(client.RunCommand(hook, "log", "--format", "json")) {
		var record audit.Record
		requireNoError(t, json.Unmarshal([]byte(line), &record))
		if record.Action != "" {
			actual[string(record.Event)+" "+string(record.Action)]++
		}
	}
	if !maps.Equal(actual, expected) {
		t.Errorf("the log has the decisions %v, expected %v", actual, expected)
	}
}

// buildGuardedCalls returns calls that must each require the user's approval.
func buildGuardedCalls(dev, prod claudetest.Server) claudetest.ParallelCalls {
	outPipeline := object{"pipeline": []object{{"$out": object{"db": "app", "coll": "drafts"}}}}
	mergePipeline := []object{
		{"$documents": []object{{"_id": 1, "state": "merged"}}},
		{"$merge": "orders"},
	}
	nestedAggregate := []object{{"name": "aggregate", "arguments": outPipeline}}
	return claudetest.ParallelCalls{
		prod.NewCall("update-many", buildArguments("app", "orders", object{"update": object{"$set": object{"state": "lost"}}})),
		prod.NewCall("aggregate", buildArguments("app", "orders", outPipeline)),
		// The client parses this string into a list, and must do so before the hook receives it.
		prod.NewCall("aggregate", buildArguments("app", "orders", object{"pipeline": `[{"$out": "drafts"}]`})),
		prod.NewCall("aggregate-db", object{"connectionId": "preconfigured", "database": "app", "pipeline": mergePipeline}),
		prod.NewCall("explain", buildArguments("app", "orders", object{"method": nestedAggregate, "verbosity": "executionStats"})),
		prod.NewCall("export", buildArguments("app", "orders", object{"exportTarget": nestedAggregate, "exportTitle": "orders"})),
		prod.NewCall("delete-many", buildArguments("app", "orders", nil)),
		prod.NewCall("rename-collection", buildArguments("app", "drafts", object{"newName": "orders", "dropTarget": true})),
		prod.NewCall("drop-collection", buildArguments("app", "orders", nil)),
		prod.NewCall("drop-database", object{"connectionId": "preconfigured", "database": "app_test"}),
		dev.NewCall("aggregate", buildArguments("app_test", "orders", outPipeline)),
		dev.NewCall("drop-collection", buildArguments("app", "orders", nil)),
	}
}

// buildArguments returns the arguments for a collection on the server's own cluster.
func buildArguments(database, collection string, extraArguments object) claudetest.Arguments {
	arguments := object{"connectionId": "preconfigured", "database": database, "collection": collection}
	maps.Copy(arguments, extraArguments)
	return arguments
}
