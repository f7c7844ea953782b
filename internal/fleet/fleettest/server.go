// Package fleettest runs a real Temporal server on loopback, for tests and benchmarks.
package fleettest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
)

// Server keeps its state in a file, so that it can be started again.
type Server struct {
	Address string
	Client  client.Client

	program, dir string
	port         int
	process      *exec.Cmd
}

// Start runs Temporal's command line with its files in dir.
func Start(program, dir string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), program: program, dir: dir, port: listener.Addr().(*net.TCPAddr).Port}
	if err := listener.Close(); err != nil {
		return nil, err
	}
	if s.Client, err = client.NewLazyClient(client.Options{HostPort: s.Address, Logger: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, err
	}
	return s, s.Resume()
}

// Resume starts the server, and waits until it serves.
func (s *Server) Resume() error {
	log, err := os.Create(filepath.Join(s.dir, "temporal.log"))
	if err != nil {
		return err
	}
	s.process = exec.Command(s.program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(s.port),
		"--db-filename", filepath.Join(s.dir, "temporal.db"), "--log-level", "warn",
		"--sqlite-pragma", "synchronous=OFF") // Only a power cut would lose a write.
	s.process.Env, s.process.Stdout, s.process.Stderr = []string{"HOME=" + s.dir}, log, log
	if err := errors.Join(s.process.Start(), log.Close()); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < 2*time.Minute; time.Sleep(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		_, err = s.Client.DescribeTaskQueue(ctx, "any", 0)
		if cancel(); err == nil {
			return nil
		}
	}
	s.Kill()
	return fmt.Errorf("the server did not start: %w\n%s", err, s.Log())
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	_ = s.process.Process.Kill() // It may have ended.
	_ = s.process.Wait()
}

// Log is what the server has warned of since it was last started.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "temporal.log"))
	return string(text)
}

// Environ is this process's environment with the server as its only Temporal, and with no model.
func (s *Server) Environ() []string {
	env := []string{"TEMPORAL_ADDRESS=" + s.Address, "TEMPORAL_CONFIG_FILE=" + filepath.Join(s.dir, "no-such.toml")}
	for _, entry := range os.Environ() {
		if prefix, _, _ := strings.Cut(entry, "_"); prefix != "TEMPORAL" && prefix != "ANTHROPIC" && prefix != "OPENAI" && !strings.HasPrefix(entry, "CLAUDE") {
			env = append(env, entry)
		}
	}
	return env
}
