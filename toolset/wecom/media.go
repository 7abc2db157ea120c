package wecom

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	megabyte      = 1 << 20
	minFileBytes  = 6
	maxFileBytes  = 20 * megabyte
	maxImageBytes = 2 * megabyte
)

type fileArgs struct {
	Path string `json:"file_path" minLength:"1"`
	target
}

type imageArgs struct {
	Path string `json:"image_path" description:"A path, or an http or https URL" minLength:"1"`
	target
}

func (s *sender) sendFile(ctx context.Context, args fileArgs) (receipt, error) {
	b, err := s.bot(args.BotID)
	if err != nil {
		return receipt{}, err
	}
	name, data, err := s.readFile(ctx, args.Path, maxFileBytes)
	if err != nil {
		return receipt{}, err
	}
	if len(data) < minFileBytes {
		return receipt{}, fmt.Errorf("%s has %d bytes, and WeCom takes no file under %d; "+
			"send its text with send_message", name, len(data), minFileBytes)
	}
	id, err := s.upload(ctx, b, name, data)
	if err != nil {
		return receipt{}, err
	}
	r, err := s.deliver(ctx, args.target, message{"file", object{"media_id": id}, name})
	r.FileName = name
	r.FileSize = len(data)
	r.MediaID = id
	return r, err
}

func (s *sender) sendImage(ctx context.Context, args imageArgs) (receipt, error) {
	var data []byte
	var err error
	if scheme, _, _ := strings.Cut(strings.ToLower(args.Path), "://"); scheme == "http" || scheme == "https" {
		data, err = s.fetch(ctx, args.Path)
	} else {
		_, data, err = s.readFile(ctx, args.Path, maxImageBytes)
	}
	if err != nil {
		return receipt{}, err
	}
	if kind := http.DetectContentType(data); kind != "image/jpeg" && kind != "image/png" {
		return receipt{}, fmt.Errorf("%s is %s, and WeCom shows only JPG and PNG; "+
			"convert it, or use send_wecom_file", args.Path, kind)
	}
	body := object{"base64": data, "md5": fmt.Sprintf("%x", md5.Sum(data))}
	return s.deliver(ctx, args.target, message{"image", body, args.Path})
}

func (s *sender) readFile(ctx context.Context, path string, limit int64) (name string, data []byte, err error) {
	if s.extraRoot != "" {
		ctx = roots.WithFolder(ctx, s.extraRoot)
	}
	p, err := s.roots.Resolve(ctx, path, roots.Read)
	if err != nil {
		return "", nil, err
	}
	f, _, err := p.Open()
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	data, err = readAtMost(f, path, limit)
	return p.Name(), data, err
}

func readAtMost(r io.Reader, name string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is over %d MB; WeCom takes images of up to 2 MB and files of up to 20 MB",
			name, limit/megabyte)
	}
	return data, err
}

// fetch downloads an image. Each address is checked as it is dialled, which
// covers redirects and names that resolve differently the second time. A proxy
// would hide the address, so none is used.
func (s *sender) fetch(ctx context.Context, url string) ([]byte, error) {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if a, err := netip.ParseAddrPort(address); err != nil || !s.mayFetch(a) {
			return errors.New("not a public address; save the image in a root and give its path")
		}
		return nil
	}}
	transport := &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
	client := http.Client{Timeout: s.requestTimeout, Transport: transport}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := tracing.Send(&client, req)
	if err != nil {
		return nil, fmt.Errorf("the image was not fetched: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the image was not fetched: %s answered HTTP %d", url, resp.StatusCode)
	}
	return readAtMost(resp.Body, url, maxImageBytes)
}

// public reports whether an address belongs to the open internet.
func public(a netip.Addr) bool {
	a = a.Unmap().WithZone("")
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(a) }
	if in("64:ff9b::/96") { // NAT64 carries an IPv4 address
		return public(netip.AddrFrom4([4]byte(a.AsSlice()[12:])))
	}
	reserved := []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24",
		"203.0.113.0/24", "240.0.0.0/4", "168.63.129.16/32", "2001::/23", "2001:db8::/32", "2002::/16",
	}
	isAssigned := a.IsGlobalUnicast() && (a.Is4() || in("2000::/3"))
	return isAssigned && !a.IsPrivate() && !slices.ContainsFunc(reserved, in)
}
