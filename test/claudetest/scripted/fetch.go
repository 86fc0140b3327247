package scripted

// The prompt and the resource of a server whose script has FetchRequests.
const (
	PromptName  = "ask"
	ResourceURI = "scripted://ask"
)

// handleFetch sends the script's FetchRequests, and then responds to message with result.
func (s *server) handleFetch(message incomingMessage, revision string, result object) {
	c := &call{server: s, revision: revision}
	c.sendRequests(s.script.FetchRequests)
	s.sendResult(message.ID, result)
}
