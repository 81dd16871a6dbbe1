package testenv

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// modelServer keeps scripts behind HTTP, because the tests that write them run in other processes.
type modelServer struct {
	mu      sync.Mutex
	scripts map[string]*scriptState
}

type scriptState struct {
	replies  []Reply
	requests []ModelRequest
	released chan struct{}
	release  func()
}

func newModelServer() http.Handler {
	s := &modelServer{scripts: map[string]*scriptState{}}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/responses", s.answer(writeResponse))
	mux.Handle("POST /v1/chat/completions", s.answer(writeChatCompletion))

	mux.Handle("PUT /v1/scripts/{name}", s.control(func(w http.ResponseWriter, r *http.Request, script *scriptState) {
		var replies []Reply
		if err := json.NewDecoder(r.Body).Decode(&replies); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		script.replies = replies
	}))
	mux.Handle("GET /v1/scripts/{name}/requests", s.control(func(w http.ResponseWriter, _ *http.Request, script *scriptState) {
		writeJSON(w, http.StatusOK, script.requests)
	}))
	mux.Handle("POST /v1/scripts/{name}/release", s.control(func(_ http.ResponseWriter, _ *http.Request, script *scriptState) {
		script.release()
	}))
	mux.Handle("DELETE /v1/scripts/{name}", s.control(func(_ http.ResponseWriter, r *http.Request, script *scriptState) {
		script.release()
		delete(s.scripts, r.PathValue("name"))
	}))
	return mux
}

func (s *modelServer) control(handle func(http.ResponseWriter, *http.Request, *scriptState)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		name := r.PathValue("name")
		if s.scripts[name] == nil {
			released := make(chan struct{})
			s.scripts[name] = &scriptState{released: released, release: sync.OnceFunc(func() { close(released) })}
		}
		handle(w, r, s.scripts[name])
	}
}

func (s *modelServer) answer(write func(http.ResponseWriter, openAIRequest, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request openAIRequest
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			writeOpenAIError(w, http.StatusBadRequest, err.Error())
			return
		}

		reply, released := s.receive(request, string(body))
		if reply.Hold {
			select {
			case <-released:
			case <-r.Context().Done():
			}
		}
		if !sleep(r.Context(), reply.Delay) {
			return
		}
		if reply.Status != 0 {
			writeOpenAIError(w, reply.Status, reply.Text)
			return
		}
		if reply.Usage == (Usage{}) {
			reply.Usage = Usage{Input: DefaultInputTokens, Output: DefaultOutputTokens}
		}
		write(w, request, reply)
	}
}

func (s *modelServer) receive(request openAIRequest, body string) (reply Reply, released <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	script := s.scripts[request.Model]
	if script == nil {
		return Say(DefaultText), nil
	}
	received, spoken := request.summarize()
	received.Body = body
	script.requests = append(script.requests, received)
	return chooseReply(script.replies, received.Prompt, spoken), script.released
}

// chooseReply skips the replies that account for what the model has already said: its texts and its tool calls.
func chooseReply(script []Reply, prompt string, spoken int) Reply {
	replies := slices.DeleteFunc(slices.Clone(script), func(r Reply) bool { return !strings.Contains(prompt, r.When) })
	if slices.ContainsFunc(replies, func(r Reply) bool { return r.When != "" }) {
		replies = slices.DeleteFunc(replies, func(r Reply) bool { return r.When == "" })
	}
	reply := Say(DefaultText)
	for _, reply = range replies {
		if spoken -= max(1, len(reply.ToolCalls)); spoken < 0 {
			break
		}
	}
	return reply
}
