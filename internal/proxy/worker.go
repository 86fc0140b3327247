package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"elicit-hook/internal/engine"
	"elicit-hook/internal/form"
	"elicit-hook/internal/mcp"
	"elicit-hook/internal/names"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// A job is the input of one decision.
type job struct {
	Stage  rules.Stage
	Client string
	Calls  []*mcp.Call `json:",omitempty"`
	// Request has only what the server sent.
	Request   *rules.Request `json:",omitempty"`
	RequestID string         `json:",omitempty"`
	// The rest describe a result. Content is JSON.
	Dialog    *engine.Dialog   `json:",omitempty"`
	DialogSeq int64            `json:",omitempty"`
	Action    mcp.Action       `json:",omitempty"`
	Content   string           `json:",omitempty"`
	By        policy.Responder `json:",omitempty"`
}

// A jobResult is the output of one decision.
type jobResult struct {
	Action mcp.Action
	// HasResponse is set if Action and Content, which is JSON, are to be sent to the server.
	HasResponse bool   `json:",omitempty"`
	Content     string `json:",omitempty"`
	// Seq is the record, or 0.
	Seq int64 `json:",omitempty"`
	// Note says why the answer is not an accept, or is "".
	Note   string         `json:",omitempty"`
	Dialog *engine.Dialog `json:",omitempty"`
	// IsWorkerExiting is set if the worker exits, as an expression that it abandoned is still running.
	IsWorkerExiting bool `json:",omitempty"`
}

// RunWorker decides each job on stdin, and writes its result to stdout.
func RunWorker(ctx context.Context, config Config, sessionID string) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that an answer which cannot be sent is retracted
	s := newSession(config, sessionID)
	decoder, encoder := json.NewDecoder(config.Stdin), json.NewEncoder(config.Stdout)
	for {
		d := &decision{session: s, encoder: encoder}
		if err := decoder.Decode(&d.job); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := d.run(ctx); err != nil || d.result.IsWorkerExiting {
			return err
		}
	}
}

// A decision is one job being decided. It is the engine's PendingRequest and Correlator, as the proxy holds each dialog itself.
type decision struct {
	*session
	job     job
	result  jobResult
	encoder *json.Encoder
}

func (d *decision) run(ctx context.Context) error {
	e := d.newEngine(d.loadPolicy())
	e.Send = d.sendResult
	defer d.printProblems()
	origin := d.buildOrigin(d.job.Client)
	switch d.job.Stage {
	case rules.OnCall:
		call := d.job.Calls[0]
		d.storeSecrets(call)
		defer d.learnNames(e.Policy, names.ListCallNames(call))
		return e.DecideCall(ctx, origin, call)
	case rules.OnRequest:
		return d.decideRequest(ctx, e, *origin)
	}
	return d.decideResult(ctx, e)
}

func (d *decision) decideRequest(ctx context.Context, e *engine.Engine, origin rules.Request) error {
	origin.IsUnknown = false
	origin.Mode = d.job.Request.Mode
	origin.Message = d.job.Request.Message
	origin.Schema = d.job.Request.Schema
	origin.URL = d.job.Request.URL
	request := rules.NewRequest(origin)
	defer d.learnNames(e.Policy, names.ListRequestNames(request, d.job.Calls))
	return e.DecideRequest(ctx, request, d.job.RequestID, d.job.Calls, d)
}

func (d *decision) decideResult(ctx context.Context, e *engine.Engine) error {
	answer := policy.Answer{Action: d.job.Action, By: d.job.By}
	request := &d.job.Dialog.Request
	if answer.Action == mcp.Accept && request.Mode == mcp.FormMode {
		if err := json.Unmarshal([]byte(cmp.Or(d.job.Content, "{}")), &answer.Content); err != nil {
			return errors.New("the client's content has a number that is out of range")
		}
	}
	return e.DecideResult(ctx, engine.Result{Origin: request, Answer: answer, Correlator: d})
}

func (d *decision) sendResult(decided policy.Decision, seq int64) error {
	d.result.Action = decided.Answer.Action
	d.result.HasResponse = decided.HasResponse()
	d.result.Seq = seq
	d.result.IsWorkerExiting = decided.LimitExceeded
	switch {
	case decided.Stage == rules.OnCall:
		d.result.Note = decided.DescribeCallAnswer()
	case decided.Answer.Action == mcp.Accept:
		d.result.Content = "{}"
		if decided.Answer.Content != nil {
			d.result.Content = encodeJSON[form.Content](decided.Answer.Content)
		}
	default:
		d.result.Note = strings.Join(append(d.drainReasons(), decided.Problems...), "; ")
	}
	return d.encoder.Encode(d.result)
}

// drainReasons returns the stated reason, which the engine has queued under each call.
func (d *decision) drainReasons() (reasons []string) {
	calls := d.job.Calls
	if d.job.Dialog != nil {
		calls = d.job.Dialog.Calls
	}
	for _, call := range calls {
		if call == nil {
			continue
		}
		if reason := d.stored.DrainReasons(call.ID); reason != "" {
			reasons = []string{reason}
		}
	}
	return reasons
}

func (d *decision) Persist()      {}
func (d *decision) Close() error  { return nil }
func (d *decision) Commit() error { return nil }

func (d *decision) OpenDialog(dialog *engine.Dialog) error {
	d.result.Dialog = dialog
	return nil
}

func (d *decision) Correlate() engine.Correlation {
	return engine.Correlation{Dialogs: []*engine.Dialog{d.job.Dialog}, Seqs: []int64{d.job.DialogSeq}}
}
