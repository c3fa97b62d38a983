package upstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mullion/server/registry"
	"mullion/server/upstream/wire"
)

// connect starts or reaches a server, and agrees on a protocol revision.
func connect(ctx context.Context, s *Server) (*conn, error) {
	if s.def.Transport != registry.Remote {
		return connectBy(ctx, s, s.def.Transport)
	}
	c, err := connectBy(ctx, s, registry.HTTP)
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.isWrongEndpoint() {
		if c, sseErr := connectBy(ctx, s, registry.SSE); !errors.Is(sseErr, errNoEventStream) {
			return c, sseErr
		}
	}
	return c, err
}

func connectBy(ctx context.Context, s *Server, transport registry.Transport) (_ *conn, err error) {
	c := newConn(ctx, s)
	timeout := time.AfterFunc(startTimeout, func() {
		c.end(c.explain(fmt.Errorf("it did not answer within %v: check that it is an MCP server", startTimeout)))
	})
	defer timeout.Stop()
	if transport == registry.Stdio {
		err = startProcess(c)
	} else {
		err = dialRemote(c, transport)
	}
	if err != nil {
		c.end(err)
		return nil, context.Cause(c.ctx)
	}
	if err := c.handshake(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// handshake tries initialize first, and the stateless revision only if that is
// refused. The other order would cost every older server a round trip, and
// some exit, or never answer, when their first request is not initialize.
func (c *conn) handshake() error {
	err := c.initialize()
	_, refused := errors.AsType[*wire.Error](err)
	if status, ok := errors.AsType[*statusError](err); refused || ok && status.isWrongEndpoint() {
		if c.discover() == nil {
			return nil
		}
	}
	return err
}

func (c *conn) initialize() error {
	result, err := c.request(c.ctx, mcp.MethodInitialize, wire.Object{}.
		With("protocolVersion", wire.String(mcp.LATEST_LEGACY_PROTOCOL_VERSION)).
		With("capabilities", c.offer(wire.Fields([]byte(`{"sampling":{},"elicitation":{"form":{},"url":{}}}`))).Value()).
		With("clientInfo", c.clientInfo()))
	if err != nil {
		return err
	}
	version := result.Text("protocolVersion")
	if !mcp.IsValidProtocolVersion(version) {
		return fmt.Errorf("it speaks MCP revision %q, and Mullion knows only %v", version, mcp.ValidProtocolVersions)
	}
	c.speak(version)
	c.capabilities, c.instructions = result.Child("capabilities"), result.Text("instructions")
	return c.link.tell(wire.Message{Method: string(mcp.MethodNotificationInitialized)})
}

func (c *conn) discover() error {
	c.speak(mcp.LATEST_PROTOCOL_VERSION)
	c.modern.Store(true)
	result, err := c.request(c.ctx, mcp.MethodServerDiscover, nil)
	if err != nil {
		return err
	}
	if result.Get("supportedVersions") == nil {
		return errors.New("it names no protocol revisions")
	}
	c.capabilities, c.instructions = result.Child("capabilities"), result.Text("instructions")
	return nil
}

func (c *conn) speak(version string) {
	c.version = version
	if remote, ok := c.link.(*remote); ok {
		remote.transport.SetProtocolVersion(version)
	}
}

func (c *conn) clientInfo() []byte {
	return wire.Value(map[string]string{"name": "mullion", "version": c.server.pool.config.Version})
}

// offer returns the client capabilities for a server: Mullion's roots, and
// those of an agent that Mullion can relay.
func (c *conn) offer(agent wire.Object) wire.Object {
	offered := wire.Object{}.With("sampling", agent.Get("sampling")).With("elicitation", agent.Get("elicitation"))
	if c.server.def.OwnRoots {
		return offered // a server that is given roots drops its own directories
	}
	return offered.With("roots", []byte(`{"listChanged":true}`))
}

// stamp adds what the stateless revision wants on every request.
func (c *conn) stamp(params wire.Object, peer Peer) wire.Object {
	var agent wire.Object
	if peer != nil {
		agent = peer.Capabilities()
	}
	return params.WithChild("_meta", params.Child("_meta").
		With(mcp.MetaKeyProtocolVersion, wire.String(c.version)).
		With(mcp.MetaKeyClientInfo, c.clientInfo()).
		With(mcp.MetaKeyClientCapabilities, c.offer(agent).Value()))
}
