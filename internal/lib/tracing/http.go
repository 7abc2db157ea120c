package tracing

import (
	"log/slog"
	"net/http"
	"strconv"
)

// Send is client.Do as a span, which the server is told of. The span ends with the reply's headers.
func Send(client *http.Client, req *http.Request) (*http.Response, error) {
	if From(req.Context()) == nil {
		return client.Do(req)
	}
	ctx, end := Start(req.Context(), Client, req.Method,
		slog.String(HTTPMethod, req.Method), slog.String(ServerName, req.URL.Hostname()))
	req = req.Clone(ctx)
	for name, value := range Current(ctx).Fields() {
		req.Header.Set(name, value)
	}

	reply, err := client.Do(req)
	switch {
	case err != nil:
		end(Failure(err))
	case reply.StatusCode >= http.StatusBadRequest:
		end(slog.Int(HTTPStatus, reply.StatusCode), slog.String(ErrorType, strconv.Itoa(reply.StatusCode)))
	default:
		end(slog.Int(HTTPStatus, reply.StatusCode))
	}
	return reply, err
}
