//go:build integration

// Package collector tests examples/otel-collector.yaml with a real OpenTelemetry Collector.
package collector

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"elicit-hook/internal/audit"
	"elicit-hook/test/claudetest"
	"elicit-hook/test/samplelog"
)

// A backend is an OTLP endpoint that keeps the bodies in the order of their arrival.
type backend struct {
	mutex        sync.Mutex
	requestCount int
	lines        []string
}

// ServeHTTP rejects one request and delays others, so that a concurrent request would overtake them.
func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mutex.Lock()
	b.requestCount++
	requestNumber := b.requestCount
	b.mutex.Unlock()
	reader, err := gzip.NewReader(r.Body)
	if err != nil || requestNumber == 3 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	body, _ := io.ReadAll(reader) // a missing record fails the test
	if requestNumber%10 == 1 {
		time.Sleep(50 * time.Millisecond)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, line := range gjson.GetBytes(body, "resourceLogs.#.scopeLogs.#.logRecords.#.body.stringValue|@flatten:{\"deep\":true}").Array() {
		b.lines = append(b.lines, line.Str)
	}
}

func (b *backend) countLines() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.lines)
}

func TestShippedLogVerifies(t *testing.T) {
	const recordCount = 30_000 // three segments
	stateDir, copyDir := t.TempDir(), t.TempDir()
	requireNoError(t, samplelog.Write(stateDir, recordCount, 1, time.Now()))
	b := &backend{}
	server := httptest.NewServer(b)
	defer server.Close()
	env := []string{"ELICIT_HOOK_STATE=" + stateDir, "OTELCOL_STORAGE=" + t.TempDir(), "OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL}
	runCollector(t, env, func() bool { return b.countLines() >= recordCount })

	// While the Collector is stopped, the last segment grows by a torn write and a record, and a new one starts.
	log := audit.NewLog(stateDir)
	segments, err := log.ListSegments()
	requireNoError(t, err)
	segment, err := os.OpenFile(segments[len(segments)-1], os.O_WRONLY|os.O_APPEND, 0)
	requireNoError(t, err)
	_, err = fmt.Fprintf(segment, `{"v":1,"seq":%d,"message":"cut after a space `, recordCount+1)
	requireNoError(t, errors.Join(err, segment.Close()))
	for _, maxSegmentBytes := range []int64{audit.DefaultMaxSegmentBytes, 0} {
		log.MaxSegmentBytes = maxSegmentBytes
		writer, err := log.OpenWriter(time.Now)
		requireNoError(t, err)
		_, err = writer.Append(&audit.Record{Event: audit.EventRequest, Message: "Größe?"})
		writer.Close()
		requireNoError(t, err)
	}
	head, err := log.ReadLastHead()
	requireNoError(t, err)
	runCollector(t, env, func() bool { return b.countLines() > int(head.Seq) })

	requireNoError(t, os.WriteFile(filepath.Join(copyDir, "shipped.jsonl"), []byte(strings.Join(b.lines, "\n")+"\n"), 0o600))
	verify := exec.CommandContext(t.Context(), claudetest.BuildProgram(t, t.TempDir(), "elicit-hook/cmd/elicit-hook"), "verify", copyDir, "--head", head.String())
	verify.Env = []string{"HOME=" + t.TempDir()}
	if output, err := verify.CombinedOutput(); err != nil || !strings.Contains(string(output), "extends the given head") {
		t.Errorf("verify: %v\n%s", err, output)
	}
}

// runCollector runs the example until isDone holds. It changes only the encoding, and the delay before a retry.
func runCollector(t *testing.T, env []string, isDone func() bool) {
	t.Helper()
	program := os.Getenv("ELICIT_HOOK_TEST_OTELCOL")
	if program == "" {
		t.Fatal("ELICIT_HOOK_TEST_OTELCOL is not set; run `go build -C test/collector/otelcol -o FILE` and set it to FILE")
	}
	overrides := filepath.Join(t.TempDir(), "overrides.yaml")
	requireNoError(t, os.WriteFile(overrides, []byte("exporters: {otlp_http: {encoding: json, retry_on_failure: {initial_interval: 200ms}}}"), 0o600))
	collector := exec.CommandContext(t.Context(), program, "--config", "../../examples/otel-collector.yaml", "--config", overrides)
	collector.Env = env
	collector.Stderr = t.Output()
	requireNoError(t, collector.Start())
	if !claudetest.WaitUntil(isDone) {
		t.Error("not every record arrived before the timeout")
	}
	requireNoError(t, collector.Process.Signal(os.Interrupt))
	requireNoError(t, collector.Wait())
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
