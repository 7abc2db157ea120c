package pdf

import (
	"bytes"
	"context"
	"errors"
	"io"
)

const (
	maxObjects     = 8_388_607 // as in the standard
	maxObjectBytes = 64 << 20  // not counting a stream's data
	maxCacheBytes  = 64 << 20  // of objects that are kept from page to page
	valueBytes     = 64
)

var errCut = errors.New("the end of the file is missing")

// objects reads the numbered objects of a file on demand.
type objects struct {
	ctx  context.Context // of the call in progress
	src  io.ReaderAt
	size int64

	index     map[int32]location
	trailer   value
	isRebuilt bool
	isCut     bool // the file's end is missing, as after a download that broke off
	cipher    *decrypter

	cache    map[int32]value
	packs    map[int32]*pack
	cached   int  // bytes, roughly
	isInPage bool // the file is open, and a page is being read
	unpacked int  // bytes, for the current page
	depth    int  // of objects that are being loaded in order to load others
}

// A location is an offset in the file, or else the stream that an object is packed in. A deleted object has neither.
type location struct {
	offset int64
	pack   int32
}

// A pack is a stream of objects.
type pack struct {
	data    []byte
	offsets map[int32]int
}

func (o *objects) startPage(ctx context.Context) {
	o.ctx = ctx
	o.isInPage, o.unpacked = true, 0
	if o.cached > maxCacheBytes {
		o.forget()
	}
}

func (o *objects) forget() {
	o.cache = map[int32]value{}
	o.packs = map[int32]*pack{}
	o.cached = 0
}

func (o *objects) checkDeadline() {
	if err := o.ctx.Err(); err != nil {
		panic(failure{err})
	}
}

// get follows a path of keys through dictionaries.
func (o *objects) get(v value, path ...string) value {
	v = o.resolve(v)
	for _, key := range path {
		v = o.resolve(v.entry(key))
	}
	return v
}

// list returns the items of an array, or any other value as the only one.
func (o *objects) list(v value) []value {
	v = o.resolve(v)
	switch v.kind {
	case null:
		return nil
	case array:
		items := make([]value, len(v.items))
		for i, item := range v.items {
			items[i] = o.resolve(item)
		}
		return items
	}
	return []value{v}
}

// numbers returns the first six numbers of an array, which is enough for a matrix or a rectangle.
func (o *objects) numbers(v value) (numbers [6]float64) {
	items := o.resolve(v).items
	for i := range min(len(items), len(numbers)) {
		numbers[i] = o.resolve(items[i]).number
	}
	return numbers
}

func (o *objects) resolve(v value) value {
	if v.kind != reference {
		return v
	}
	o.checkDeadline()
	if object, ok := o.cache[v.id]; ok {
		return object
	}
	o.depth++
	defer func() { o.depth-- }()
	if o.depth > maxNesting {
		giveUp("it is damaged (object %d depends on itself)", v.id)
	}
	object := o.resolve(o.load(v.id))
	o.cache[v.id] = object
	return object
}

func (o *objects) load(id int32) value {
	at := o.index[id]
	switch {
	case at.pack != 0:
		p := o.pack(at.pack)
		offset, ok := p.offsets[id]
		if !ok {
			return value{}
		}
		l := lexer{data: p.data, at: offset}
		return o.body(&l)
	case at.offset == 0 && o.isCut && o.isInPage: // without its font, a page would give garbage
		panic(failure{errCut})
	case at.offset == 0:
		return value{}
	}

	object, found := o.objectAt(at.offset)
	if found.id != id && !o.isRebuilt {
		o.rebuildIndex()
		return o.load(id)
	}
	return o.cipher.strings(object, found)
}

// body reads an object that may be only a reference to another.
func (o *objects) body(l *lexer) value {
	object := l.next()
	o.cached += (l.items + 1) * valueBytes
	if o.cached > 16*maxCacheBytes {
		giveUp("its objects take more than the limit of %d MB", 16*maxCacheBytes>>20)
	}
	ahead := *l
	if object.kind == number && ahead.next().kind == number && ahead.next().is("R") {
		return value{kind: reference, id: int32(object.int())}
	}
	return object
}

// objectAt reads an object that begins as in "12 0 obj". It also returns those two numbers, as a reference.
func (o *objects) objectAt(offset int64) (object, label value) {
	o.parseAt(offset, func(l *lexer) {
		id, gen := l.next(), l.next()
		l.skipSpace()
		if !bytes.HasPrefix(l.data[l.at:], []byte("obj")) {
			return
		}
		l.at += len("obj")
		label = value{kind: reference, id: int32(id.int()), gen: int32(gen.int())}
		object = o.body(l)

		l.skipSpace()
		if word := l.word(); object.kind == dictionary && bytes.HasPrefix(word, []byte("stream")) {
			l.at -= len(word) - len("stream")
			for l.skip(' ') {
			}
			l.skip('\r')
			l.skip('\n')
			object.kind, object.id, object.gen = stream, label.id, label.gen
			object.number = float64(offset + int64(l.at))
		}
	})
	return object, label
}

// parseAt calls parse with the bytes from offset on, and again with more of them while it runs out.
func (o *objects) parseAt(offset int64, parse func(*lexer)) {
	for n := 1 << 10; n <= maxObjectBytes; n *= 4 {
		l := lexer{data: o.read(offset, n)}
		parse(&l)
		if !l.done() || len(l.data) < n {
			o.cached += n
			return
		}
	}
	giveUp("an object is larger than the limit of %d MB", maxObjectBytes>>20)
}

// read returns n bytes of the file, or fewer at its end.
func (o *objects) read(offset int64, n int) []byte {
	o.checkDeadline()
	if offset < 0 || offset >= o.size || n <= 0 {
		return nil
	}
	data := make([]byte, min(int64(n), o.size-offset))
	n, err := o.src.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		panic(failure{err})
	}
	return data[:n]
}

func (o *objects) pack(id int32) *pack {
	if p := o.packs[id]; p != nil {
		return p
	}
	s := o.resolve(value{kind: reference, id: id})
	p := &pack{data: o.data(s), offsets: map[int32]int{}}
	first := o.get(s, "First").int()
	header := lexer{data: p.data[:max(min(first, len(p.data)), 0)]}
	for range min(o.get(s, "N").int(), maxObjects) {
		member, offset := header.next(), header.next()
		if offset.kind != number || offset.number < 0 || offset.int() > len(p.data)-first {
			break
		}
		p.offsets[int32(member.int())] = first + offset.int()
	}
	o.packs[id] = p
	o.cached += len(p.data)
	return p
}
