package wire

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/miniclaw/miniclaw/agent"
)

// unreachable is the failure of a request that got no response.
func unreachable(host string, err error) error {
	message := fmt.Sprintf("no answer from %s: %v", host, err)
	if isMisconfigured(err) {
		return &agent.ModelError{Message: message + "; check the base URL and the proxy, and that the server is running"}
	}
	return &agent.ModelError{Message: message, Remedy: agent.Retry}
}

// isMisconfigured reports whether a connection failed in a way that a retry will not mend.
func isMisconfigured(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (op.Op == "dial" || op.Op == "proxyconnect") && !op.Timeout()
	}
	// Of a proxy's refusal, net/http keeps only the status text.
	return err.Error() == http.StatusText(http.StatusProxyAuthRequired)
}

// refusal is the failure of a request whose response is not an event stream.
func refusal(req *http.Request, res *http.Response, body []byte) error {
	failure := Failure(res.StatusCode, body)
	switch status := res.StatusCode; {
	case status == http.StatusOK && readReport(body).Message == "":
		failure = &agent.ModelError{Message: "that is not an event stream; check the base URL, which often ends in /v1"}
	case status/100 == 3:
		const advice = "redirects are not followed; if you trust %s, put it in the base URL"
		failure = &agent.ModelError{Message: fmt.Sprintf(advice, res.Header.Get("Location"))}
	case status == http.StatusUnauthorized:
		failure.Message += "; check the API key"
	case status == http.StatusNotFound:
		failure.Message += "; check the model's name and the base URL"
	}
	failure.Message = fmt.Sprintf("%s answered %s: %s", req.URL.Host, res.Status, failure.Message)
	failure.Wait = retryAfter(res.Header)
	return failure
}

// retryAfter returns how long the service asks us to wait, or zero.
func retryAfter(header http.Header) time.Duration {
	const maxSeconds = 365 * 24 * 3600 // keeps the duration from overflowing
	if millis, err := strconv.ParseUint(header.Get("Retry-After-Ms"), 10, 32); err == nil {
		return time.Duration(millis) * time.Millisecond
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}
