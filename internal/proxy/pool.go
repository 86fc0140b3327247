package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"syscall"
	"time"

	"elicit-hook/internal/subprocess"
)

const (
	// maxWorkerCount bounds the decisions that run at once. Only slow approvers need more than a few.
	maxWorkerCount = 64
	// queueTimeout is how long a decision waits for a busy worker before it starts another.
	queueTimeout = 20 * time.Millisecond
	// abortTimeout is how long a decision that nobody waits for may still take.
	abortTimeout = 200 * time.Millisecond
)

// A workerPool runs each decision in a process that runs no other meanwhile, and that can be killed.
type workerPool struct {
	command []string
	stderr  io.Writer
	// idle holds the one worker that is kept between decisions.
	idle chan *workerProcess
	// slots has an item for each worker.
	slots chan struct{}
	// startMutex spaces out the starts of workers, so that a burst of fast decisions shares a few.
	startMutex sync.Mutex
	stopping   sync.WaitGroup
}

type workerProcess struct {
	*subprocess.Child
	encoder *json.Encoder
	decoder *json.Decoder
}

func newWorkerPool(command []string, stderr io.Writer) *workerPool {
	pool := &workerPool{command: command, stderr: stderr, idle: make(chan *workerProcess, 1), slots: make(chan struct{}, maxWorkerCount)}
	pool.slots <- struct{}{}
	if worker, err := pool.startWorker(); err == nil { // the first decision tries again, and reports the error
		pool.idle <- worker
	}
	return pool
}

// startWorker requires that the caller has taken a slot.
func (pool *workerPool) startWorker() (*workerProcess, error) {
	child, err := subprocess.StartChild(pool.command, pool.stderr)
	if err != nil {
		<-pool.slots
		return nil, err
	}
	return &workerProcess{child, json.NewEncoder(child.Stdin), json.NewDecoder(child.Stdout)}, nil
}

func (pool *workerPool) run(ctx context.Context, j job) (result jobResult, err error) {
	worker, err := pool.acquireWorker(ctx)
	if err != nil {
		return result, err
	}
	done := make(chan struct{})
	stopWatching := context.AfterFunc(ctx, func() { worker.abort(done) })
	if err = worker.encoder.Encode(j); err == nil {
		err = worker.decoder.Decode(&result)
	}
	close(done)
	if !stopWatching() || err != nil || result.IsWorkerExiting {
		pool.stopWorker(worker)
	} else {
		pool.releaseWorker(worker)
	}
	if err != nil {
		return jobResult{}, errors.New("its worker process ended")
	}
	return result, nil
}

// abort ends the worker unless done is closed soon. After the first signal, a worker stops its approver and logs that.
func (worker *workerProcess) abort(done <-chan struct{}) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-done:
			return
		case <-time.After(abortTimeout):
			worker.Signal(signal)
		}
	}
}

func (pool *workerPool) acquireWorker(ctx context.Context) (*workerProcess, error) {
	pool.startMutex.Lock()
	defer pool.startMutex.Unlock()
	var slots chan struct{} // nil until queueTimeout has passed
	timeout := time.After(queueTimeout)
	for {
		select {
		case worker := <-pool.idle:
			if !worker.HasExited() {
				return worker, nil
			}
			pool.stopWorker(worker)
		case <-timeout:
			slots = pool.slots
		case slots <- struct{}{}:
			return pool.startWorker()
		case <-ctx.Done():
			return nil, errors.New("no worker had started it")
		}
	}
}

func (pool *workerPool) releaseWorker(worker *workerProcess) {
	select {
	case pool.idle <- worker:
	default:
		pool.stopWorker(worker)
	}
}

func (pool *workerPool) stopWorker(worker *workerProcess) {
	pool.stopping.Go(func() {
		worker.Stop(shutdownTimeout)
		_ = worker.Stdout.Close() // it was only read
		<-pool.slots
	})
}

// stop ends the workers, none of which may be deciding.
func (pool *workerPool) stop() {
	select {
	case worker := <-pool.idle:
		pool.stopWorker(worker)
	default:
	}
	pool.stopping.Wait()
}
