package sqldb

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// This file reads a MySQL URL as hosting services and other clients write it.

// poolOptions are options of other clients that have no bearing on a result.
var poolOptions = []string{
	"reconnect", "pool", "pool_timeout", "connection_limit", "max_connections", "statement_cache_size",
	"socket_timeout", "encoding", "use_unicode", "timezone", "auth_plugin",
}

func parseMySQLURL(address string, file *yamlfile.File) (*mysql.Config, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("this is not a URL; %w", errUnescapedPassword)
	}

	options := urlOptions(u.Query())
	socket := options.take("socket", "unixsocket", "localsocket")
	user := options.take("user")
	password := options.take("password")
	timeout := options.takeConnectTimeout()
	encryption, err := options.takeTLS(socket != "")
	if err != nil {
		return nil, err
	}

	settings, err := options.driverSettings()
	if err != nil {
		return nil, err
	}
	if inURL, ok := u.User.Password(); ok {
		password = inURL
	}
	settings.User = cmp.Or(u.User.Username(), user)
	settings.Passwd = password
	settings.DBName = strings.TrimPrefix(u.Path, "/")
	settings.Timeout = cmp.Or(settings.Timeout, timeout, connectTimeout)

	host := cmp.Or(u.Hostname(), "localhost")
	settings.Net = "tcp"
	settings.Addr = net.JoinHostPort(host, cmp.Or(u.Port(), "3306"))
	if socket != "" {
		settings.Net = "unix"
		settings.Addr = socket
	}

	// Certificates are read at each connection, so that a missing one fails only calls.
	err = settings.Apply(mysql.BeforeConnect(func(_ context.Context, settings *mysql.Config) (err error) {
		settings.AllowFallbackToPlaintext = settings.AllowFallbackToPlaintext || encryption.mode == tlsPreferred
		settings.TLS, err = encryption.config(host, file)
		return err
	}))
	return settings, err
}

// urlOptions are the options of a URL that have not been read yet.
type urlOptions url.Values

// take removes the options with these names, and returns a value. Case, - and _
// in a name do not count: ssl-mode, ssl_mode and sslMode are all "sslmode".
func (o urlOptions) take(names ...string) (value string) {
	for key, values := range o {
		if slices.Contains(names, foldOption(key)) {
			value = values[0]
			delete(o, key)
		}
	}
	return value
}

func foldOption(text string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(text))
}

// takeConnectTimeout returns 0 if there is none.
func (o urlOptions) takeConnectTimeout() time.Duration {
	unit := time.Second
	if url.Values(o).Has("connectTimeout") { // JDBC's spelling
		unit = time.Millisecond
	}
	count, _ := strconv.Atoi(o.take("connecttimeout"))
	return time.Duration(count) * unit
}

// driverSettings gives the remaining options to the driver. It sets those that
// it does not know as variables of the session, as in ?time_zone='%2B08:00'.
func (o urlOptions) driverSettings() (*mysql.Config, error) {
	variables := o.take("sessionvariables")
	settings, err := mysql.ParseDSN("/?" + url.Values(o).Encode())
	if err != nil {
		return nil, err
	}

	params := map[string]string{}
	for key, value := range settings.Params {
		folded := foldOption(key)
		isCamelCase := key != strings.ToLower(key) && key != strings.ToUpper(key) && !strings.Contains(key, "_")
		isAboutTLS := slices.ContainsFunc([]string{"ssl", "tls", "store", "cert"}, func(word string) bool {
			return strings.Contains(folded, word)
		})

		switch {
		case isAboutTLS && (isCamelCase || strings.HasPrefix(folded, "ssl")):
			return nil, fmt.Errorf("the option %s is not supported; use ssl-mode, ssl-ca, ssl-cert and ssl-key", key)
		case isCamelCase, strings.Contains(key, "-"), slices.Contains(poolOptions, key):
			// It tunes another client, as JDBC's useUnicode does: no variable is spelled so.
		default:
			params[key] = value
		}
	}
	if name, value, ok := strings.Cut(variables, "="); ok {
		params[name] = value // a=1,b=2 is also how SET takes several
	}

	settings.Params = params
	settings.ClientFoundRows = true
	settings.ParseTime = false
	settings.MultiStatements = false
	settings.Logger = &mysql.NopLogger{}
	return settings, nil
}

// A tlsMode is one of MySQL's values of ssl-mode.
type tlsMode int

const (
	tlsDisabled tlsMode = iota
	tlsPreferred
	tlsRequired
	tlsVerifyCA
	tlsVerifyIdentity
)

// tlsModes has every client's words for the modes, folded by foldOption.
var tlsModes = map[string]tlsMode{
	"disabled": tlsDisabled, "disable": tlsDisabled, "none": tlsDisabled, "false": tlsDisabled, "0": tlsDisabled,
	"preferred": tlsPreferred, "prefer": tlsPreferred,
	"required": tlsRequired, "require": tlsRequired, "trust": tlsRequired,
	"skipverify": tlsRequired, "acceptinvalidcerts": tlsRequired, `{"rejectunauthorized":false}`: tlsRequired,
	"verifyca":       tlsVerifyCA,
	"verifyidentity": tlsVerifyIdentity, "verifyfull": tlsVerifyIdentity, "strict": tlsVerifyIdentity,
	"true": tlsVerifyIdentity, "1": tlsVerifyIdentity, `{"rejectunauthorized":true}`: tlsVerifyIdentity,
}

// mysqlTLS says how to encrypt a connection. The files are PEM.
type mysqlTLS struct {
	mode                      tlsMode
	caFile, certFile, keyFile string
}

func (o urlOptions) takeTLS(overSocket bool) (mysqlTLS, error) {
	t := mysqlTLS{
		caFile:   o.take("sslca", "sslrootcert", "serversslcert"),
		certFile: o.take("sslcert"),
		keyFile:  o.take("sslkey"),
	}
	if t.keyFile == "" && t.caFile == "" { // as Prisma writes it: a certificate with no key is the server's
		t.caFile, t.certFile = t.certFile, ""
	}
	o.take("enabledtlsprotocols", "tlsversions") // Go offers only sound versions

	named := cmp.Or(o.take("sslmode"), o.take("tls"), o.take("sslaccept"), o.take("ssl"))
	useSSL := strings.ToLower(o.take("usessl"))
	requireSSL := strings.EqualFold(o.take("requiressl"), "true")
	verifies := strings.EqualFold(o.take("verifyservercertificate"), "true")

	switch {
	case named != "":
		mode, known := tlsModes[foldOption(named)]
		if !known {
			return t, fmt.Errorf("%q is no ssl-mode; "+
				"use DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", named)
		}
		t.mode = mode
	case useSSL == "false":
		t.mode = tlsDisabled
	case verifies, t.caFile != "":
		t.mode = tlsVerifyCA
	case requireSSL, useSSL == "true":
		t.mode = tlsRequired
	case !overSocket:
		t.mode = tlsPreferred
	}
	return t, nil
}

// config returns nil for a connection that is not encrypted.
func (t mysqlTLS) config(host string, file *yamlfile.File) (*tls.Config, error) {
	if t.mode == tlsDisabled {
		return nil, nil
	}
	settings := &tls.Config{ServerName: host, InsecureSkipVerify: t.mode != tlsVerifyIdentity}

	if t.caFile != "" {
		pem, err := readConfigured(file, t.caFile)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no PEM certificate", t.caFile)
		}
	}
	if t.mode == tlsVerifyCA {
		settings.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyChain(state.PeerCertificates, settings.RootCAs)
		}
	}

	if t.certFile != "" {
		pair, err := t.clientCertificate(file)
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

func (t mysqlTLS) clientCertificate(file *yamlfile.File) (tls.Certificate, error) {
	certificate, err := readConfigured(file, t.certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readConfigured(file, cmp.Or(t.keyFile, t.certFile))
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(certificate, key)
}

// verifyChain checks who signed a server's certificate, but not whose it is.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	if len(chain) == 0 {
		return errors.New("the server sent no certificate")
	}

	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// readConfigured reads a file that the config names.
func readConfigured(file *yamlfile.File, name string) ([]byte, error) {
	path, err := file.Abs(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
