package mcpserver

import (
	"context"
	"fmt"
	"io"
)

// ServeStdio serves one client on the process's standard input and output.
// From then on, whatever else the process prints goes to standard error.
func (s *Server) ServeStdio(ctx context.Context) error {
	in, out, release, err := claimStdio()
	if err != nil {
		return fmt.Errorf("taking over stdin and stdout: %w", err)
	}
	defer release()
	return s.Serve(ctx, in, out)
}

// Serve serves one client that writes lines of JSON to in and reads them from
// out. A line that is no request, or is over 16 MiB, gets an error and serving
// goes on. Serve returns when in ends or ctx is done, after answering the calls
// that are open; it may leave a read of in waiting.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := newLineConn(in, out)
	if _, err := s.sdk.Connect(context.WithoutCancel(ctx), conn, nil); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		conn.calls.drain()
	case <-conn.closed:
	}
	return conn.failure()
}
