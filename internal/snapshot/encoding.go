package snapshot

import "encoding/binary"

// The store's values are binary, since every call reads a whole tree's worth,
// and a file's name need not be UTF-8. Numbers are little-endian.

func appendBytes[T string | []byte](data []byte, value T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(value))), value...)
}

func appendInt(data []byte, value int64) []byte {
	return binary.LittleEndian.AppendUint64(data, uint64(value))
}

// A decoder reads what the append functions wrote. Past the end it yields zeros.
type decoder struct{ data []byte }

func (d *decoder) more() bool { return len(d.data) > 0 }

// next returns the next n bytes.
func (d *decoder) next(n int) []byte {
	if n > len(d.data) {
		d.data = nil
		return make([]byte, n)
	}
	value := d.data[:n:n]
	d.data = d.data[n:]
	return value
}

func (d *decoder) bytes() []byte {
	length, n := binary.Uvarint(d.data)
	if n <= 0 || length > uint64(len(d.data)-n) {
		d.data = nil
		return nil
	}
	d.data = d.data[n:]
	return d.next(int(length))
}

func (d *decoder) byte() byte { return d.next(1)[0] }

func (d *decoder) int() int64 { return int64(binary.LittleEndian.Uint64(d.next(8))) }
