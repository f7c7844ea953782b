package editor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"

	"cerebrum/internal/words"
)

// largestMessage is in bytes.
const largestMessage = 64 << 20

// The codes of JSON-RPC's errors.
const (
	unreadable    = -32700
	unknownMethod = -32601
	badParams     = -32602
	failed        = -32603
	cancelled     = -32800
)

type request struct {
	// ID is nil in a notification.
	ID     json.RawMessage
	Method string
	Params json.RawMessage
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e rpcError) Error() string { return e.Message }

// connection is JSON-RPC with a Content-Length before each message.
type connection struct {
	out io.Writer
	// writing is held for each message. running holds the function that cancels each request under way, by id.
	writing sync.Mutex
	running sync.Map
}

// send drops a message to a client that is gone, whose input then ends too.
func (c *connection) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message) // These are plain values.
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func read(in *bufio.Reader) ([]byte, error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || size < 0 || size > largestMessage {
		return nil, fmt.Errorf("a message needs a Content-Length of at most %d", largestMessage)
	}
	body := make([]byte, size)
	_, err = io.ReadFull(in, body)
	return body, err
}

// handler is called for one request after another, and gives the work that may then go on beside later ones.
type handler func(r request) func(context.Context) (any, error)

// serve answers requests until the input or ctx ends. It then stops those that are under way, and waits for them.
func (c *connection) serve(ctx context.Context, in io.Reader, handle handler) error {
	ctx, stop := context.WithCancelCause(ctx)
	var requests sync.WaitGroup
	defer requests.Wait()
	defer stop(nil)
	bodies := make(chan []byte)
	go func() {
		for buffered := bufio.NewReader(in); ctx.Err() == nil; {
			body, err := read(buffered)
			if err != nil {
				stop(err)
				return
			}
			select {
			case bodies <- body:
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case body := <-bodies:
			c.start(ctx, &requests, body, handle)
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				return err
			}
			return nil
		}
	}
}

func (c *connection) start(ctx context.Context, requests *sync.WaitGroup, body []byte, handle handler) {
	var r request
	var named struct{ ID json.RawMessage }
	switch err := json.Unmarshal(body, &r); {
	case err != nil:
		c.send(map[string]any{"id": nil, "error": rpcError{unreadable, "the message is no JSON-RPC request: " + err.Error()}})
	case r.Method == "$/cancelRequest" && json.Unmarshal(r.Params, &named) == nil:
		if cancel, found := c.running.Load(string(named.ID)); found {
			cancel.(context.CancelFunc)()
		}
	case r.ID != nil:
		ctx, cancel := context.WithCancel(ctx)
		c.running.Store(string(r.ID), cancel)
		work := handle(r)
		requests.Go(func() {
			defer cancel()
			result, err := work(ctx)
			c.running.Delete(string(r.ID))
			c.reply(ctx, r.ID, result, err)
		})
	}
}

func (c *connection) reply(ctx context.Context, id json.RawMessage, result any, err error) {
	known, isKnown := errors.AsType[rpcError](err)
	switch {
	case err == nil:
		c.send(map[string]any{"id": id, "result": result})
	case isKnown:
		c.send(map[string]any{"id": id, "error": known})
	case ctx.Err() != nil:
		c.send(map[string]any{"id": id, "error": rpcError{cancelled, "the request was cancelled"}})
	default:
		c.send(map[string]any{"id": id, "error": rpcError{failed, words.Plain(err.Error())}})
	}
}
