package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// A kind is what lies at a path. The values are stored.
type kind byte

const (
	absent kind = iota
	regular
	folder
	symlink
	special // a socket, a pipe or a device, which is never saved
)

// A digest is the SHA-256 by which a content is known.
type digest [sha256.Size]byte

// A stamp is what the system says of a file without reading it.
type stamp struct {
	kind kind
	mode fs.FileMode // the permissions, with the setuid, setgid and sticky bits

	size              int64
	modified, changed int64 // mtime and ctime, in nanoseconds
	inode             int64
}

// A version is the state of one path at one time.
type version struct {
	stamp
	content digest // of a regular file, or of a link's target; zero if it is not saved
	unsaved reason
	racy    bool // it was read so soon after a write that another write might not show in the stamp
}

func (s stamp) hasContent() bool { return s.kind == regular || s.kind == symlink }

// isSaved reports whether the version could be brought back.
func (v version) isSaved() bool {
	return v.kind != special && (!v.hasContent() || v.content != digest{})
}

// same reports whether two versions are alike in all that a revert restores.
func (v version) same(other version) bool {
	switch {
	case v.kind != other.kind || v.kind != symlink && v.mode != other.mode:
		return false
	case !v.hasContent():
		return true
	case v.isSaved() && other.isSaved():
		return v.content == other.content
	}
	return v.size == other.size && v.modified == other.modified && v.inode == other.inode
}

// isRacy reports whether a write at the given time could leave the stamp as it is.
func (s stamp) isRacy(now time.Time) bool {
	tick := 20 * time.Millisecond // more than any system's clock for files takes to advance
	if s.changed%int64(10*time.Millisecond) == 0 {
		tick = 2*time.Second + tick // the file system rounds, at worst as FAT does
	}
	return s.changed > now.Add(-tick).UnixNano()
}

const versionSize = 39 + sha256.Size

func appendVersion(data []byte, v version) []byte {
	var racy byte
	if v.racy {
		racy = 1
	}
	data = append(data, byte(v.kind), byte(v.unsaved), racy)
	data = binary.LittleEndian.AppendUint32(data, uint32(v.mode))
	for _, number := range [...]int64{v.size, v.modified, v.changed, v.inode} {
		data = appendInt(data, number)
	}
	return append(data, v.content[:]...)
}

func (d *decoder) version() (v version) {
	v.kind = kind(d.byte())
	v.unsaved = reason(d.byte())
	v.racy = d.byte() != 0
	v.mode = fs.FileMode(binary.LittleEndian.Uint32(d.next(4)))
	v.size = d.int()
	v.modified = d.int()
	v.changed = d.int()
	v.inode = d.int()
	v.content = digest(d.next(sha256.Size))
	return v
}

// An entry is a name in a folder.
type entry struct {
	name string
	version
	unread bool // a scan has yet to save it; not stored
}

// A coverage says how much of a folder its listing holds. The values are stored.
type coverage byte

const (
	partial  coverage = iota // only the entries that calls have named
	complete                 // a name that is not listed was absent
	skipped                  // partial, and the folder is regenerable
)

// A listing is what was last seen in one folder.
type listing struct {
	coverage coverage
	settled  folderStamp // while the folder has this stamp, it has these names; zero if that cannot be said
	entries  []entry     // sorted by name
}

// A folderStamp changes whenever a name in the folder comes or goes.
type folderStamp struct{ changed, inode int64 }

func (l listing) search(name string) (index int, found bool) {
	return slices.BinarySearchFunc(l.entries, name, func(e entry, name string) int {
		return strings.Compare(e.name, name)
	})
}

// lookup returns the version of a name, and whether anything is known of it.
func (l listing) lookup(name string) (v version, known bool) {
	if i, found := l.search(name); found {
		return l.entries[i].version, true
	}
	return version{}, l.coverage == complete
}

// lookupAt is lookup for a name that is likely to stand at the given index.
func (l listing) lookupAt(index int, name string) (v version, known bool) {
	if index < len(l.entries) && l.entries[index].name == name {
		return l.entries[index].version, true
	}
	return l.lookup(name)
}

func (l *listing) put(e entry) {
	if i, found := l.search(e.name); found {
		l.entries[i] = e
	} else {
		l.entries = slices.Insert(l.entries, i, e)
	}
}

func (l listing) encode() []byte {
	data := make([]byte, 0, 17+len(l.entries)*(versionSize+24))
	data = append(data, byte(l.coverage))
	data = appendInt(appendInt(data, l.settled.changed), l.settled.inode)
	for _, e := range l.entries {
		data = appendVersion(appendBytes(data, e.name), e.version)
	}
	return data
}

// listingHeader decodes all of a listing but its entries, and returns a decoder for those.
func listingHeader(data []byte) (listing, decoder) {
	if len(data) == 0 {
		return listing{}, decoder{}
	}
	d := decoder{data}
	l := listing{coverage: coverage(d.byte())}
	l.settled.changed = d.int()
	l.settled.inode = d.int()
	return l, d
}

func decodeListing(data []byte) listing {
	l, d := listingHeader(data)
	l.entries = make([]entry, 0, len(data)/versionSize)
	for d.more() {
		name := string(d.bytes())
		l.entries = append(l.entries, entry{name: name, version: d.version()})
	}
	return l
}
