package pdf

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/ascii85"
	"errors"
	"io"
	"sync"
)

const (
	maxStreamBytes   = 128 << 20 // unpacked
	maxUnpackedBytes = 512 << 20 // for one page
)

// data returns the content of a stream. It is nil for any other value.
func (o *objects) data(s value) []byte {
	if s.kind != stream {
		return nil
	}
	data := o.cipher.stream(o.stored(s), s)
	parameters := o.list(s.entry("DecodeParms"))
	for i, filter := range o.list(s.entry("Filter")) {
		var p value
		if i < len(parameters) {
			p = parameters[i]
		}
		data = o.decode(data, string(filter.bytes), p)
		o.checkDeadline()
		if len(data) > maxStreamBytes {
			giveUp("a stream unpacks to more than the limit of %d MB", maxStreamBytes>>20)
		}
	}
	o.unpacked += len(data)
	if o.unpacked > maxUnpackedBytes {
		giveUp("a page unpacks to more than the limit of %d MB", maxUnpackedBytes>>20)
	}
	return data
}

// stored returns a stream's bytes as they are in the file, even if its stated length is wrong.
func (o *objects) stored(s value) []byte {
	const marker, slack = "endstream", 16
	start := int64(s.number)
	length := min(max(o.get(s, "Length").int(), 0), maxStreamBytes)
	data := o.read(start, length+slack)
	if len(data) > length && bytes.Contains(data[length:], []byte(marker)) {
		return data[:length]
	}
	for n := 8 << 10; n <= maxStreamBytes; n *= 4 {
		data = o.read(start, n)
		if before, _, found := bytes.Cut(data, []byte(marker)); found {
			return before
		}
	}
	giveUp("it is damaged (a stream has no end)")
	return nil
}

func (o *objects) decode(data []byte, filter string, parameters value) []byte {
	switch filter {
	case "FlateDecode", "Fl":
		return o.unpredict(inflate(data), parameters)
	case "LZWDecode", "LZW":
		early := o.get(parameters, "EarlyChange")
		return o.unpredict(expandLZW(data, early.kind == null || early.number != 0), parameters)
	case "ASCII85Decode", "A85":
		data, _, _ = bytes.Cut(bytes.TrimPrefix(data, []byte("<~")), []byte("~"))
		return readAll(ascii85.NewDecoder(bytes.NewReader(data)), len(data))
	case "ASCIIHexDecode", "AHx":
		data, _, _ = bytes.Cut(data, []byte(">"))
		return decodeHex(data)
	case "RunLengthDecode", "RL":
		return expandRuns(data)
	case "Crypt":
		return data
	}
	giveUp("it is packed with %.40q, which is not supported", filter)
	return nil
}

// inflaters spare each stream the tables of a new one.
var inflaters = sync.Pool{New: func() any { return flate.NewReader(bufio.NewReader(nil)) }}

// inflate passes over zlib's header and checksum, which many writers get wrong.
func inflate(data []byte) []byte {
	if len(bytes.TrimSpace(data)) <= 2 {
		return nil
	}
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	_ = r.(flate.Resetter).Reset(bytes.NewReader(data[2:]), nil) // it cannot fail
	return readAll(r, 4*len(data))
}

// readAll reads until just past the limit. A stream whose writer forgot to close it counts as whole.
func readAll(r io.Reader, expected int) []byte {
	var out bytes.Buffer
	out.Grow(min(expected, maxStreamBytes) + bytes.MinRead)
	_, err := out.ReadFrom(io.LimitReader(r, maxStreamBytes+1))
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		giveUp("it is damaged (%w)", err)
	}
	return out.Bytes()
}

// expandLZW is here because package lzw cannot widen its codes one step early, as PDF does by default.
func expandLZW(data []byte, early bool) []byte {
	const clearCode, endCode, firstCode, maxWidth = 256, 257, 258, 12
	var out []byte
	var starts []int // of each code's output since the table was cleared; entry i is output i and the byte after it
	bits, held, width := 0, 0, 9
	for _, b := range data {
		bits = bits&0xffff<<8 | int(b)
		held += 8
		if held < width {
			continue
		}
		held -= width
		code := bits >> held & (1<<width - 1)
		switch {
		case code == clearCode:
			starts, width = starts[:0], 9
			continue
		case code == endCode || len(out) > maxStreamBytes:
			return out
		case code-firstCode >= len(starts):
			giveUp("it is damaged (a stream does not unpack)")
		}

		if len(starts) < 1<<maxWidth {
			starts = append(starts, len(out))
		}
		if code < clearCode {
			out = append(out, byte(code))
		} else {
			for i := starts[code-firstCode]; i <= starts[code-firstCode+1]; i++ {
				out = append(out, out[i])
			}
		}
		next := endCode + len(starts)
		if early {
			next++
		}
		if next >= 1<<width {
			width = min(width+1, maxWidth)
		}
	}
	return out
}

func expandRuns(data []byte) []byte {
	const endMark = 128
	var out []byte
	for len(data) > 1 && data[0] != endMark && len(out) <= maxStreamBytes {
		n := int(data[0])
		if n > endMark {
			out = append(out, bytes.Repeat(data[1:2], 257-n)...)
			data = data[2:]
			continue
		}
		n = min(n+2, len(data))
		out = append(out, data[1:n]...)
		data = data[n:]
	}
	return out
}

// unpredict undoes PNG's row filters, with which indexes are packed. Their samples are single bytes.
func (o *objects) unpredict(data []byte, parameters value) []byte {
	const firstPNG = 10
	columns := max(o.get(parameters, "Columns").int(), 1)
	if o.get(parameters, "Predictor").int() < firstPNG || columns > len(data) {
		return data
	}
	out := make([]byte, 0, len(data))
	above := make([]byte, columns)
	for ; len(data) > columns; data = data[columns+1:] {
		row := data[1 : columns+1]
		var left, corner byte
		for i := range row {
			row[i] += predict(data[0], int(left), int(above[i]), int(corner))
			left, corner = row[i], above[i]
		}
		out = append(out, row...)
		above = row
	}
	return out
}

func predict(filter byte, left, above, corner int) byte {
	switch filter {
	case 1:
		return byte(left)
	case 2:
		return byte(above)
	case 3:
		return byte((left + above) / 2)
	case 4: // Paeth: the neighbour nearest to an estimate
		distance := func(n int) int { return max(left+above-corner-n, n-left-above+corner) }
		best := left
		for _, n := range []int{above, corner} {
			if distance(n) < distance(best) {
				best = n
			}
		}
		return byte(best)
	}
	return 0
}
