package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"mullion/panes/proc"
	"mullion/server/upstream/wire"
)

// exitGrace is how long a process has to exit by itself once a pipe to it is
// closed, and to have its last output read.
const exitGrace = 500 * time.Millisecond

// A process is the link to a local server. mcp-go's stdio transport does not
// serve here: it ends only the direct child, and one write that the server
// does not read blocks every caller.
type process struct {
	*proc.Process
	stdin, stdout, stderr *os.File

	writer  *wire.Writer
	readers sync.WaitGroup
}

func startProcess(c *conn) error {
	cmd, err := command(c.ctx, c.server)
	if err != nil {
		return err
	}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	p := &process{stdin: stdin, stdout: stdout, stderr: stderr}
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
		p.Process, err = proc.Start(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return fmt.Errorf("cannot start it: %w", err)
	}
	c.server.def.log.printf("started process %d in %s", p.Pid(), cmd.Dir)

	pipes, pipeClosed := context.WithCancel(c.ctx)
	p.writer, c.link = wire.NewWriter(stdin, pipeClosed), p
	p.readers.Go(func() {
		defer pipeClosed()
		p.readMessages(c)
	})
	p.readers.Go(func() { p.readLog(c) })
	go func() {
		select {
		case <-p.Done():
		case <-pipes.Done():
		}
		if c.ctx.Err() == nil {
			c.end(c.explain(p.postMortem()))
		}
	}()
	return nil
}

func command(ctx context.Context, s *Server) (*exec.Cmd, error) {
	login, err := proc.LoginEnv(ctx)
	if err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(slices.Clone(login), func(setting string) bool { return !inBaseEnv(setting) })
	for _, name := range slices.Sorted(maps.Keys(s.def.Env)) {
		env = append(env, name+"="+s.def.Env[name])
	}
	dir := cmp.Or(s.def.Cwd, s.scope.checkout, proc.Getenv(login, "HOME"), "/")
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot use its working directory: %w", err)
	}
	path, err := proc.LookPath(s.def.Command, env, dir)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not in your login shell's PATH: install it, or give its full path as the command", s.def.Command)
	} else if err != nil {
		return nil, fmt.Errorf("cannot start it: %w", err)
	}
	return &exec.Cmd{Path: path, Args: append([]string{s.def.Command}, s.def.Args...), Env: env, Dir: dir}, nil
}

// inBaseEnv reports whether every server gets a setting of the login shell.
func inBaseEnv(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	switch strings.ToUpper(name) {
	case "PATH", "HOME", "LANG", "LANGUAGE",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

func (p *process) readMessages(c *conn) {
	lines := wire.NewReader(p.stdout, wire.MaxMessage)
	for {
		line, err := lines.Line()
		if errors.Is(err, wire.ErrTooLong) {
			c.end(err) // its id is unknown, so no one call can be failed
		}
		if err != nil {
			return
		}
		c.receive(line, nil)
	}
}

func (p *process) readLog(c *conn) {
	lines := wire.NewReader(p.stderr, ExcerptSource)
	for {
		line, err := lines.Line()
		if err != nil && !errors.Is(err, wire.ErrTooLong) {
			return
		}
		c.printed(line)
	}
}

// postMortem says why the process is of no more use.
func (p *process) postMortem() error {
	select {
	case <-p.Done():
	case <-time.After(exitGrace):
		return errors.New("it closed its standard input or output")
	}
	p.finishReading()
	return fmt.Errorf("it exited with status %d", p.ExitCode())
}

// finishReading waits for the last output, but not for a process that left
// the tree with the pipes.
func (p *process) finishReading() {
	timeout := time.AfterFunc(exitGrace, func() { closeAll(p.stdout, p.stderr) })
	defer timeout.Stop()
	p.readers.Wait()
}

func (p *process) request(_ *flight, m wire.Message) error {
	if err := p.writer.Send(m); errors.Is(err, wire.ErrBacklog) {
		return err
	}
	return nil // a broken pipe ends the conn, with a better reason
}

func (p *process) tell(m wire.Message) error { return p.request(nil, m) }

func (p *process) close() {
	ctx, cancel := context.WithTimeout(context.Background(), exitGrace)
	defer cancel()
	p.writer.Close(ctx)
	closeAll(p.stdin)
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop()
	}
	p.finishReading()
	closeAll(p.stdout, p.stderr)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
