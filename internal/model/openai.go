package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sashabaranov/go-openai"
)

const openAIURL = "https://api.openai.com/v1"

// chatAPI speaks OpenAI's Chat Completions API, as Ollama, vLLM and llama.cpp do too.
type chatAPI struct {
	endpoint
	sdk *openai.Client
}

func newChatAPI(o Options) *chatAPI {
	a := &chatAPI{endpoint: newEndpoint(o, openAIURL, "mutation.base_url, which usually ends in /v1")}
	a.complaint = func(err error) string {
		if other := new(*openai.RequestError); errors.As(err, other) {
			return string((*other).Body)
		}
		if apiErr := new(*openai.APIError); errors.As(err, apiErr) {
			return (*apiErr).Message
		}
		return ""
	}
	config := openai.DefaultConfig(a.APIKey)
	config.BaseURL, config.HTTPClient = a.BaseURL, a.httpClient()
	a.sdk = openai.NewClientWithConfig(config)
	// Ollama reads only max_tokens, so that is the default, and the library knows who refuses it.
	check := openai.NewReasoningValidator().Validate
	if a.BaseURL == openAIURL || check(openai.ChatCompletionRequest{Model: a.Model, MaxTokens: 1}) != nil {
		a.features.drop(oldLimit)
	}
	if check(openai.ChatCompletionRequest{Model: a.Model, ReasoningEffort: a.Effort}) != nil {
		a.features.drop(effort)
	}
	return a
}

func (a *chatAPI) lookUp(ctx context.Context) (known bool, err error) {
	if a.unusable != nil {
		return false, a.unusable
	}
	var list openai.ModelsList
	last := hasty.try(ctx, func(ctx context.Context) (err error) {
		list, err = a.sdk.ListModels(ctx)
		return err
	})
	return slices.ContainsFunc(list.Models, func(m openai.Model) bool { return m.ID == a.Model }), a.lookedUp(ctx, last)
}

func (a *chatAPI) message(ctx context.Context, r Request, room int64, p persistence) (answer, error) {
	if a.unusable != nil {
		return answer{}, a.unusable
	}
	var response openai.ChatCompletionResponse
	last := a.send(ctx, p, func(ctx context.Context, o *offer) (err error) {
		if response, err = a.sdk.CreateChatCompletion(ctx, a.request(o, r, room)); err == nil && len(response.Choices) == 0 {
			return errors.New("the response is not a chat completion")
		}
		return err
	})
	if last.err != nil {
		return a.failed(ctx, last)
	}
	out := chatAnswer(response)
	if read := response.Usage.PromptTokens; wasCut(len(r.systemWithSchema())+len(r.Context)+len(r.Prompt), read) {
		return out, &Failure{InputCut, fmt.Sprintf("%s read only %d tokens of a longer prompt; give the model a larger context "+
			"(for Ollama, OLLAMA_CONTEXT_LENGTH), or state its size as mutation.context_tokens", a.server, read)}
	}
	return out, nil
}

func (a *chatAPI) request(o *offer, r Request, room int64) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{Model: a.Model}
	// llama.cpp does not show the model the schema, and may not enforce it.
	if system := r.systemWithSchema(); system != "" {
		request.Messages = []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleSystem, Content: system}}
	}
	request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: r.Context + r.Prompt})
	if o.use(effort, a.Effort != "") {
		request.ReasoningEffort = a.Effort
	}
	if o.use(structured, r.Schema != nil) {
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type: openai.ChatCompletionResponseFormatTypeJSONSchema, JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: r.boundedSchema()},
		}
	}
	if limit := int(o.room(room)); o.use(oldLimit, true) {
		request.MaxTokens = limit //nolint:staticcheck // Ollama reads no other.
	} else {
		request.MaxCompletionTokens = limit
	}
	// A complaint about the limit's name also matches that about its size, so the name goes first.
	if i := slices.Index(o.used, oldLimit); i > 0 {
		o.used[0], o.used[i] = o.used[i], o.used[0]
	}
	return request
}

func chatAnswer(response openai.ChatCompletionResponse) answer {
	usage, choice := response.Usage, response.Choices[0]
	out := answer{
		reply:  reply{Stop: stopComplete, Text: choice.Message.Content},
		tokens: tokens{input: int64(max(0, usage.PromptTokens)), output: int64(max(0, usage.CompletionTokens))},
	}
	for _, part := range choice.Message.MultiContent {
		out.reply.Text += part.Text
	}
	out.unmetered = out.tokens == tokens{}
	switch {
	case choice.Message.Refusal != "" || choice.FinishReason == openai.FinishReasonContentFilter:
		out.reply.Stop = stopRefusal
	case choice.FinishReason == openai.FinishReasonLength:
		out.reply.Stop = stopTruncated
	}
	return out
}

// wasCut guesses from its count of tokens that a server cut a prompt to fit, as Ollama does in
// silence. Numbered source has 2.5 to 4.5 bytes a token, and a context holds a multiple of 1,024.
func wasCut(bytes, read int) bool {
	const unit, slack = 1024, 8
	atLimit := (read+slack)%unit <= 2*slack
	return read >= unit-slack && (bytes > 8*read || atLimit && bytes > 5*read)
}
