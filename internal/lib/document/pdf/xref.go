package pdf

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
)

// readIndex reads the tables that say where each object is, newest first.
func (o *objects) readIndex() {
	o.index = map[int32]location{}
	o.forget()
	tail := o.read(max(o.size-2048, 0), 2048)
	at := bytes.LastIndex(tail, []byte("startxref"))
	if at < 0 || endsEarly(tail) {
		panic(failure{errCut})
	}
	l := lexer{data: tail[at+len("startxref"):]}

	seen := map[float64]bool{}
	for next := l.next(); next.kind == number && !seen[next.number]; {
		seen[next.number] = true
		trailer := o.readTable(int64(next.number))
		if o.trailer.kind == null {
			o.trailer = trailer
		}
		next = trailer.entry("Prev")
	}
	o.unlock()
}

// endsEarly reports whether an object follows the last pointer to an index, with which a whole file ends.
func endsEarly(data []byte) bool {
	return bytes.LastIndex(data, []byte("startxref")) < bytes.LastIndex(data, []byte(" obj"))
}

// readTable reads one table, in either of its forms, and returns its trailer.
func (o *objects) readTable(offset int64) (trailer value) {
	if s, _ := o.objectAt(offset); s.kind == stream {
		o.readTableStream(s)
		return s
	}

	var found map[int32]location
	o.parseAt(offset, func(l *lexer) {
		found = map[int32]location{}
		if l.next().is("xref") {
			readRows(l, found)
			trailer = l.next()
		}
	})
	if trailer.kind != dictionary {
		giveUp("it is damaged (its index is missing)")
	}
	if extra := trailer.entry("XRefStm"); extra.kind == number { // objects that the table hides from old readers
		s, _ := o.objectAt(int64(extra.number))
		o.readTableStream(s)
	}
	for id, at := range found {
		o.locate(id, at)
	}
	return trailer
}

// readRows reads a table up to the word "trailer".
func readRows(l *lexer, found map[int32]location) {
	for first := l.next(); first.kind == number; first = l.next() {
		for i := range l.next().int() {
			offset, _, use := l.next(), l.next(), l.next()
			switch {
			case use.is("n"):
				found[int32(first.int()+i)] = location{offset: int64(offset.number)}
			case use.is("f"):
				found[int32(first.int()+i)] = location{}
			default:
				return
			}
		}
	}
}

func (o *objects) readTableStream(s value) {
	widths := o.numbers(s.entry("W"))
	a, b, c := int(widths[0]), int(widths[1]), int(widths[2])
	if min(a, b-1, c) < 0 || max(a, b, c) > 8 {
		giveUp("it is damaged (its index is not valid)")
	}
	ranges := s.entry("Index").items
	if len(ranges) == 0 {
		ranges = []value{{}, s.entry("Size")}
	}

	data := o.data(s)
	for ; len(ranges) >= 2; ranges = ranges[2:] {
		for i := 0; i < ranges[1].int() && len(data) >= a+b+c; i++ {
			var at location
			switch use, place := bigEndian(data[:a]), bigEndian(data[a:a+b]); {
			case use == 1 || a == 0:
				at.offset = int64(place)
			case use == 2:
				at.pack = int32(place)
			}
			o.locate(int32(ranges[0].int()+i), at)
			data = data[a+b+c:]
		}
	}
}

// locate records where an object is, unless a newer table has.
func (o *objects) locate(id int32, at location) {
	if len(o.index) > maxObjects {
		giveUp("it has more than the limit of %d objects", maxObjects)
	}
	if _, ok := o.index[id]; !ok {
		o.index[id] = at
	}
}

// rebuildIndex finds the objects of a damaged file by reading all of it. The last with each number counts.
func (o *objects) rebuildIndex() {
	o.isRebuilt = true
	o.index = map[int32]location{}
	o.cipher = nil
	o.forget()

	data := o.read(0, int(o.size))
	o.isCut = endsEarly(data)
	if o.isCut { // half an object would pass for a whole one
		data = data[:max(bytes.LastIndex(data, []byte("endobj")), 0)]
	}
	for at := range occurrences(data, "obj") {
		if id, start, ok := labelBefore(data, at); ok && len(o.index) < maxObjects {
			o.index[id] = location{offset: int64(start)}
		}
	}
	for at := range occurrences(data, "trailer") {
		o.checkDeadline()
		l := lexer{data: data[at+len("trailer") : min(at+4096, len(data))]}
		o.offerTrailer(l.next())
	}

	inOrder := slices.SortedFunc(maps.Keys(o.index), func(a, b int32) int {
		return cmp.Compare(o.index[a].offset, o.index[b].offset)
	})
	var packs []int32
	for _, id := range inOrder {
		object, _ := o.objectAt(o.index[id].offset)
		o.cached = 0 // it is not kept
		switch kind := object.entry("Type"); {
		case kind.is("XRef"):
			o.offerTrailer(object)
		case kind.is("ObjStm"):
			packs = append(packs, id)
		case kind.is("Catalog") && o.trailer.kind == null:
			o.trailer = value{kind: dictionary, items: []value{{kind: name, bytes: []byte("Root")}, object}}
		}
	}
	o.unlock()
	o.indexPacks(packs)
}

func (o *objects) offerTrailer(trailer value) {
	if trailer.entry("Root").kind == reference {
		o.trailer = trailer
	}
}

func (o *objects) indexPacks(packs []int32) {
	for _, id := range packs {
		offset := o.index[id].offset
		// A pack that is damaged costs only the pages that need it.
		_ = try(func() {
			for member := range o.pack(id).offsets {
				if o.index[member].offset < offset {
					o.index[member] = location{pack: id}
				}
			}
		})
	}
	o.forget()
}

// occurrences yields each offset of a word.
func occurrences(data []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(word) {
			i := bytes.Index(data[from:], []byte(word))
			from += i
			if i < 0 || !yield(from) {
				return
			}
		}
	}
}

// labelBefore reads the "12 0 " before an "obj", and returns the first number and where it starts.
func labelBefore(data []byte, at int) (id int32, start int, ok bool) {
	const digits, spaces = "0123456789", " \t\r\n"
	afterGeneration := bytes.TrimRight(data[:at], spaces)
	afterID := bytes.TrimRight(bytes.TrimRight(afterGeneration, digits), spaces)
	start = len(bytes.TrimRight(afterID, digits))
	n, err := strconv.ParseInt(string(afterID[start:]), 10, 32)
	return int32(n), start, err == nil
}
