package proxy

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// This file handles MCP 2026-07-28, where a server asks for input in its result, and the request is sent again with the answers.

const (
	// retryTimeout is how long the proxy holds an exchange whose client has not retried.
	retryTimeout = time.Hour
	statePrefix  = "elicit-hook:"
)

// jsonObject is a JSON object whose values are not decoded.
type jsonObject map[string]string

func (o jsonObject) String() string {
	var members []string
	for _, key := range slices.Sorted(maps.Keys(o)) {
		members = append(members, encodeJSON(key)+":"+o[key])
	}
	return "{" + strings.Join(members, ",") + "}"
}

func isInputRequired(response *message) bool {
	return response.get("result.resultType").Str == "input_required"
}

// buildRetry returns the request with an answer to each input request of response. It asks the client for those that
// no rule answers, and holds the others meanwhile. After an error, the client has had its response.
func (x *exchange) buildRetry(response *message) (line string, err error) {
	if response.err != nil {
		x.sendFailure(fmt.Sprintf("the server's input request was not passed on, as %v", response.err))
		return "", response.err
	}
	answers, unanswered := jsonObject{}, jsonObject{}
	elicitations := map[string]*elicitation{}
	hasEditedRequest := false
	withheldAccepts := x.takeWithheldAccepts(response)
	for key, request := range response.get("result.inputRequests").ForEach {
		var answer string
		clientRequest := request.Raw
		if request.Get("method").Str == elicitMethod {
			e := x.newElicitation(request.Get("params"))
			elicitations[key.Str] = e
			answer = e.answerWithoutClient(x.ctx)
			if accept, isWithheld := withheldAccepts[key.Str]; isWithheld && e.isUnmatched() {
				answer = e.decideResult(x.ctx, accept)
			}
			clientRequest = e.addApprovalField(request.Raw)
			hasEditedRequest = hasEditedRequest || clientRequest != request.Raw
		}
		if answer == "" {
			unanswered[key.Str] = clientRequest
		} else {
			answers[key.Str] = answer
		}
	}
	if len(unanswered) > 0 || len(answers) == 0 {
		result := response.get("result").Raw
		if len(answers) > 0 || hasEditedRequest {
			result = setMember(result, "inputRequests", unanswered.String())
		}
		if err = x.requestInput(result); err == nil {
			x.dropAcceptsIfPaused(elicitations, answers)
			x.collectAnswers(unanswered, elicitations, answers)
		}
	}
	if err == nil {
		err = context.Cause(x.ctx)
	}
	if err != nil {
		for _, e := range elicitations {
			e.logAbandoned(err)
		}
		return "", err
	}
	line = setMember(x.request.raw, "params.requestState", response.get("result.requestState").Raw)
	if len(answers) == 0 {
		return setMember(line, "params.inputResponses", ""), nil
	}
	return setMember(line, "params.inputResponses", answers.String()), nil
}

// dropAcceptsIfPaused removes the held accepts from answers if a pause has begun meanwhile. The server then asks again.
func (x *exchange) dropAcceptsIfPaused(elicitations map[string]*elicitation, answers jsonObject) {
	if x.proxy.State.PausedUntil(time.Now()).IsZero() {
		return
	}
	for key, e := range elicitations {
		if e.acceptSeq != 0 {
			e.logAbandoned(errors.New("a pause began while it was held"))
			delete(answers, key)
		}
	}
}

// collectAnswers adds to answers what the client's retry has for each of requests, after the result rules.
func (x *exchange) collectAnswers(requests jsonObject, elicitations map[string]*elicitation, answers jsonObject) {
	responses := x.request.get("params.inputResponses").Map()
	for key := range requests {
		answer := responses[key].Raw
		if e := elicitations[key]; e != nil && answer == "" {
			e.logAbandoned(errors.New("the client's retry has no answer to it"))
		} else if e != nil {
			answer = e.decideResult(x.ctx, responses[key])
		}
		if answer != "" {
			answers[key] = answer
		}
	}
}

// requestInput sends result, an input_required, to the client, and replaces x.request by the retry.
// The requestState is the proxy's own, so that a retry is known exactly, and is used once.
func (x *exchange) requestInput(result string) error {
	p := x.proxy
	state := statePrefix + p.newID()
	retries := make(chan *message, 1)
	original := x.request
	p.mutex.Lock()
	p.retries[state] = func(retry *message) {
		if !isSameRequest(original, retry) {
			p.rejectMessage(retry, errors.New("its requestState belongs to a request with other parameters"), p.client, p.server)
			retries <- nil
			return
		}
		p.client.openRequest(retry.id, x.cancel)
		retries <- retry
	}
	p.mutex.Unlock()
	defer takeEntry(&p.mutex, p.retries, state)
	p.client.respond(original.id, formatResult(original.id, setMember(result, "requestState", encodeJSON(state))))
	select {
	case retry := <-retries:
		if retry == nil {
			return errors.New("the client retried with other parameters")
		}
		x.request = retry
		return nil
	case <-x.ctx.Done():
	case <-time.After(retryTimeout):
	}
	return errors.New("the client did not retry")
}

// dispatchRetry reports whether request has a requestState of the proxy.
func (p *proxy) dispatchRetry(request *message) bool {
	state := request.get("params.requestState").Str
	if !strings.HasPrefix(state, statePrefix) {
		return false
	}
	if handle, isHeld := takeEntry(&p.mutex, p.retries, state); isHeld {
		handle(request)
	} else {
		p.client.send(formatError(request.id, invalidParamsCode, "the requestState is unknown, expired or already used; send the request again without it"))
	}
	return true
}

func isSameRequest(original, retry *message) bool {
	for _, path := range []string{"method", "params.name", "params.uri", "params.arguments"} {
		if normalizeValue(original.get(path).Raw) != normalizeValue(retry.get(path).Raw) {
			return false
		}
	}
	return true
}

// normalizeValue sorts the keys of raw, and keeps every digit of its integers.
func normalizeValue(raw string) string {
	value := jsontext.Value(raw)
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		return raw
	}
	return string(value)
}

// withholdAccepts returns the first request without the accepts in its inputResponses, as no rule has seen their forms.
// The server then asks for them.
func (x *exchange) withholdAccepts() string {
	kept, withheld := jsonObject{}, map[string]gjson.Result{}
	for key, answer := range x.request.get("params.inputResponses").Map() {
		if mayAccept(answer) {
			withheld[key] = answer
		} else {
			kept[key] = answer.Raw
		}
	}
	if len(withheld) == 0 {
		return x.request.raw
	}
	x.withheldAccepts = withheld
	return setMember(x.request.raw, "params.inputResponses", kept.String())
}

// takeWithheldAccepts returns the accepts that may answer the input requests of response.
// An accept is valid only for the first response, and only with the requestState that the client sent it with.
func (x *exchange) takeWithheldAccepts(response *message) map[string]gjson.Result {
	accepts := x.withheldAccepts
	x.withheldAccepts = nil
	if response.get("result.requestState").Raw != x.request.get("params.requestState").Raw {
		return nil
	}
	return accepts
}

// isUnmatched reports whether the request is left to the client only because no rule matches it.
func (e *elicitation) isUnmatched() bool {
	return e.dialog != nil && !e.dialog.RequiredByRule && e.note == ""
}
