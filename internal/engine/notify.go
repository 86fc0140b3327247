package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"elicit-hook/internal/audit"
	"elicit-hook/internal/store"
	"elicit-hook/internal/subprocess"
	"elicit-hook/policy"
	"elicit-hook/rules"
)

// NotificationWorkerCommand is the unlisted command that delivers notifications after the hook has exited.
const NotificationWorkerCommand = "deliver-notifications"

// A notificationBatch is the input of the worker process, so that it reads no rule file that may have changed since.
type notificationBatch struct {
	State         store.Dir
	Seq           int64
	Line          string
	Notifications []notification
}

type notification struct {
	Key, Source string
	Position    int
	Command     rules.Command
	Dir         string
	IsManaged   bool
	When        string
}

// startNotifications hands a record to a detached copy of this program. Even "when" is tested there.
func (e *Engine) startNotifications(seq int64, line string) {
	batch := notificationBatch{State: e.Store, Seq: seq, Line: line}
	for _, file := range e.Policy.RuleFiles {
		if !file.IsActive() {
			continue
		}
		for _, notify := range file.File.Notify {
			job := notification{Key: file.NotifyKey(notify), Source: file.Path, Position: notify.Position, Command: file.ResolveCommand(notify.Command), Dir: file.Dir()}
			job.IsManaged = file.Scope == policy.ScopeManaged
			if notify.When != nil {
				job.When = notify.When.Source
			}
			batch.Notifications = append(batch.Notifications, job)
		}
	}
	if batch.Notifications == nil {
		return
	}
	data, _ := json.Marshal(batch) // it holds only strings, numbers and booleans
	if err := subprocess.Detach([]string{e.Program, NotificationWorkerCommand}, e.Env, data); err != nil {
		for _, job := range batch.Notifications {
			e.warnOnError(batch.recordResult(job, err))
		}
	}
}

// RunNotifications is the worker process. It runs each notification of the batch on stdin whose "when" is true.
func RunNotifications(ctx context.Context, env []string, stdin io.Reader) error {
	var batch notificationBatch
	if err := json.NewDecoder(stdin).Decode(&batch); err != nil {
		return err
	}
	var record map[string]any
	if err := json.Unmarshal([]byte(batch.Line), &record); err != nil {
		return err
	}
	var waitGroup sync.WaitGroup
	for _, job := range batch.Notifications {
		if job.When != "" {
			when := &rules.JQ{Source: job.When}
			matches, err := when.EvaluateCondition(rules.Scope{Limits: &rules.ResourceLimits{}}, record)
			if err != nil {
				_ = batch.recordResult(job, fmt.Errorf("when %w", err)) // nobody reads the worker's stderr
			}
			if !matches {
				continue
			}
		}
		waitGroup.Go(func() {
			_, err := subprocess.Run(ctx, subprocess.Job{Env: env, Args: job.Command.Args, Dir: job.Dir, SanitizeEnv: job.IsManaged, Stdin: batch.Line + "\n", Timeout: job.Command.Timeout, DiscardOutput: true})
			_ = batch.recordResult(job, err)
		})
	}
	waitGroup.Wait()
	return nil
}

// recordResult stores the result of a notification. The record of a failure triggers no notification.
func (batch notificationBatch) recordResult(job notification, cause error) error {
	if cause == nil {
		return batch.State.RecordNotifyResult(job.Key, "")
	}
	record := &audit.Record{
		Event: audit.EventError, Code: audit.CodeNotifyFailed, Source: job.Source, IsProblem: true,
		Reason: fmt.Sprintf("notify %d failed for record %d: %v", job.Position, batch.Seq, cause),
	}
	return errors.Join(batch.State.RecordNotifyResult(job.Key, record.Reason), batch.State.Append(record))
}
