package snapshot

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

func (c *contents) has(d digest) bool {
	if c.places.values[string(d[:])] != nil {
		return true
	}
	linked, _ := lstat(c.linkPath(d))
	return linked.kind == regular
}

// sizeBeside returns the size of those of wanted that are not in others.
func (c *contents) sizeBeside(others map[digest]bool, wanted []digest) (size int64) {
	counted := map[digest]bool{}
	for _, d := range wanted {
		if !others[d] && !counted[d] {
			counted[d] = true
			size += decodePlace(c.places.values[string(d[:])]).size
		}
	}
	return size
}

// dropMissing forgets the contents that lie past the end of their packs.
func (c *contents) dropMissing() error {
	sizes, err := c.packSizes()
	if err != nil {
		return err
	}
	for key, value := range c.places.values {
		if at := decodePlace(value); at.offset+at.size > sizes[at.pack] {
			c.places.set(key, nil)
		}
	}
	return nil
}

// keepOnly erases every content that is not live. A pack that holds both kinds
// is removed once its live contents are committed in another.
func (c *contents) keepOnly(live map[digest]bool) error {
	if err := c.dropMissing(); err != nil {
		return err
	}
	members := map[int64][]digest{}
	liveBytes := map[int64]int64{}
	for key, value := range c.places.values {
		d := digest([]byte(key))
		if !live[d] {
			c.places.set(key, nil)
			continue
		}
		at := decodePlace(value)
		members[at.pack] = append(members[at.pack], d)
		liveBytes[at.pack] += at.size
	}
	if err := c.commit(); err != nil {
		return err
	}

	sizes, err := c.packSizes()
	if err != nil {
		return err
	}
	maps.DeleteFunc(sizes, func(number, size int64) bool { return size == liveBytes[number] })
	// The emptiest go first, since the disk may be nearly full.
	byLiveBytes := func(a, b int64) int { return cmp.Compare(liveBytes[a], liveBytes[b]) }
	numbers := slices.SortedFunc(maps.Keys(sizes), byLiveBytes)
	c.retiring = sizes
	defer func() { c.retiring = nil }()
	for _, number := range numbers {
		if err := c.retire(number, members[number]); err != nil {
			return err
		}
	}

	if err := c.removeLinks(live); err != nil {
		return err
	}
	return c.places.rewrite()
}

// retire moves some contents out of a pack, and removes it.
func (c *contents) retire(number int64, members []digest) error {
	pack, err := os.Open(c.packPath(number))
	if err != nil {
		return err
	}
	defer pack.Close()

	written := map[int64]bool{}
	for _, d := range members {
		at := decodePlace(c.places.values[string(d[:])])
		if err := c.write(d, at.size, io.NewSectionReader(pack, at.offset, at.size)); err != nil {
			return err
		}
		written[c.end.pack] = true
	}
	if err := c.commit(); err != nil {
		return err
	}
	for other := range written { // a power cut must not lose what has long been saved
		if err := syncFile(c.packPath(other)); err != nil {
			return err
		}
	}
	if err := syncFile(c.places.path); err != nil {
		return err
	}

	_ = pack.Close() // Windows removes no open file
	return os.Remove(c.packPath(number))
}

func (c *contents) removeLinks(live map[digest]bool) error {
	entries, err := readFolder(c.dir)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for d := range live {
		if c.places.values[string(d[:])] == nil {
			wanted[c.linkPath(d)] = true
		}
	}
	for _, e := range entries {
		if path := join(c.dir, e.name); filepath.Ext(path) == linkSuffix && !wanted[path] {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
