package proxy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

const maxLineBytes = 32 << 20

var errLineTooLong = fmt.Errorf("it is longer than the limit of %d MiB", maxLineBytes>>20)

// A peer is the connection to the client or to the server.
type peer struct {
	writeMutex sync.Mutex
	writer     io.Writer
	// onWriteError is called once the peer no longer reads.
	onWriteError func()

	mutex sync.Mutex
	// inbound has the peer's requests that the proxy is handling, and outbound the handlers of the responses that it expects.
	inbound  map[string]context.CancelCauseFunc
	outbound map[string]func(*message)
}

func newPeer(writer io.Writer, onWriteError func()) *peer {
	return &peer{writer: writer, onWriteError: onWriteError, inbound: map[string]context.CancelCauseFunc{}, outbound: map[string]func(*message){}}
}

// A cancellation is the notification with which a peer has cancelled its request.
type cancellation struct{ *message }

func (cancellation) Error() string { return "it was cancelled" }

// relayLines passes each message of input to intercept, and sends those that it returns false for to destination.
func relayLines(input io.Reader, intercept func(*message) bool, destination *peer) {
	reader := bufio.NewReaderSize(input, 64<<10)
	for {
		line, err := readLine(reader)
		switch {
		case errors.Is(err, errLineTooLong):
			m := parseMessage(line)
			m.err = err
			intercept(m)
		case err != nil:
			return
		case strings.TrimSpace(line) != "":
			relayLine(line, intercept, destination)
		}
	}
}

// relayLine splits a batch if one of its messages is intercepted.
func relayLine(line string, intercept func(*message) bool, destination *peer) {
	messages := parseLine(line)
	var remaining []*message
	for _, m := range messages {
		if !intercept(m) {
			remaining = append(remaining, m)
		}
	}
	if len(remaining) == len(messages) {
		destination.send(line)
		return
	}
	for _, m := range remaining {
		destination.send(m.raw)
	}
}

// readLine returns the next line. Of one that is too long, it returns errLineTooLong and what may hold its id:
// its start, or a message with only the id that ends it.
func readLine(reader *bufio.Reader) (string, error) {
	const tailBytes = 256
	var line strings.Builder
	var tail []byte
	var size int
	for {
		chunk, err := reader.ReadSlice('\n')
		size += len(chunk)
		if size <= maxLineBytes+1 {
			line.Write(chunk)
		}
		if size > maxLineBytes-tailBytes {
			tail = append(tail[max(0, len(tail)-tailBytes):], chunk...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > maxLineBytes+1:
			return summarizeLongLine(line.String(), string(tail)), errLineTooLong
		case size > 0:
			return strings.TrimSuffix(line.String(), "\n"), nil
		default:
			return "", err
		}
	}
}

// summarizeLongLine returns a message with the id and the method of a line of which only head and tail are known.
// Some SDKs write the id last.
func summarizeLongLine(head, tail string) string {
	start := parseMessage(head)
	end := &message{}
	if index := strings.LastIndex(tail, `"id"`); index >= 0 && isValidJSON("{"+tail[index:]) {
		end = parseMessage("{" + tail[index:])
	}
	return `{"id":` + cmp.Or(start.id, end.id, "null") + `,"method":` + encodeJSON(start.method) + "}"
}

// send reports whether line was written.
func (p *peer) send(line string) bool {
	p.writeMutex.Lock()
	defer p.writeMutex.Unlock()
	_, err := io.WriteString(p.writer, line+"\n")
	if err != nil {
		p.onWriteError()
	}
	return err == nil
}

// openRequest stores a request from the peer until it is answered or cancelled.
func (p *peer) openRequest(id string, cancel context.CancelCauseFunc) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.inbound[normalizeID(id)] = cancel
}

func (p *peer) isRequestOpen(id string) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.inbound[normalizeID(id)] != nil
}

func (p *peer) countOpenRequests() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.inbound)
}

// respond sends line, unless the peer has cancelled the request with id. It reports whether line was written.
func (p *peer) respond(id, line string) bool {
	_, isOpen := takeEntry(&p.mutex, p.inbound, normalizeID(id))
	return isOpen && p.send(line)
}

// cancelRequest handles a cancellation from the peer, and reports whether it is for a request that the proxy is handling.
func (p *peer) cancelRequest(notification *message) bool {
	cancel, isOpen := takeEntry(&p.mutex, p.inbound, normalizeID(notification.get("params.requestId").Raw))
	if isOpen {
		cancel(cancellation{notification})
	}
	return isOpen
}

// expectResponse has the peer's reader call handle with the response to id, so that handle sees the order of the stream.
func (p *peer) expectResponse(id string, handle func(*message)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.outbound[normalizeID(id)] = handle
}

// dispatchResponse reports whether response was expected.
func (p *peer) dispatchResponse(response *message) bool {
	handle, isExpected := takeEntry(&p.mutex, p.outbound, normalizeID(response.id))
	if isExpected {
		handle(response)
	}
	return isExpected
}

// sendRequest returns a function that waits for the response. If ctx ends first, that cancels the request and returns nil.
// onResponse is called as for expectResponse.
func (p *peer) sendRequest(ctx context.Context, id, line string, onResponse func(*message)) (wait func() *message) {
	responses := make(chan *message, 1)
	p.expectResponse(id, func(response *message) {
		onResponse(response)
		responses <- response
	})
	p.send(line)
	return func() *message {
		select {
		case response := <-responses:
			return response
		case <-ctx.Done():
		}
		if _, isExpected := takeEntry(&p.mutex, p.outbound, normalizeID(id)); !isExpected {
			return <-responses
		}
		if notification, ok := errors.AsType[cancellation](context.Cause(ctx)); ok {
			p.send(setMember(notification.raw, "params.requestId", id))
		}
		return nil
	}
}

// takeEntry removes and returns the value at key, under mutex.
func takeEntry[Value any](mutex *sync.Mutex, entries map[string]Value, key string) (value Value, found bool) {
	mutex.Lock()
	defer mutex.Unlock()
	value, found = entries[key]
	delete(entries, key)
	return value, found
}
