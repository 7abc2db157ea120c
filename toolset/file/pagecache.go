package file

import (
	"context"
	"hash/maphash"
	"io"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/document"
)

// maxPageAge allows for a slow model's turn between two parts.
const maxPageAge = 5 * time.Minute

var fileSeed = maphash.MakeSeed()

// A pageCache keeps the last page that was too long for one part. A sheet or a Word
// file can only be converted from its start, which would be repeated for each part.
type pageCache struct {
	mu     sync.Mutex
	page   cachedPage
	expiry *time.Timer
}

type cachedPage struct {
	fileSum uint64 // of its bytes, so that no change to the file goes unseen
	n       int
	text    string
	isWhole bool
}

// read is [document.Document.Page] for the document in src.
func (c *pageCache) read(ctx context.Context, d *document.Document, src source, n, enough int) (string, error) {
	if format := document.Detect(src); format != document.XLSX && format != document.DOCX {
		return d.Page(ctx, n, enough)
	}
	var hash maphash.Hash
	hash.SetSeed(fileSeed)
	if _, err := io.Copy(&hash, io.NewSectionReader(src, 0, src.Size())); err != nil {
		return "", err
	}
	if last := c.get(); last.fileSum == hash.Sum64() && last.n == n {
		if last.isWhole || len(last.text) > enough {
			return last.text, nil
		}
		enough = max(enough, 2*len(last.text)) // doubling keeps the work for all parts in proportion to the page
	}

	text, err := d.Page(ctx, n, enough)
	if len(text) > pageBytes {
		isWhole := len(text) <= enough || enough >= document.MaxPageBytes
		c.put(cachedPage{fileSum: hash.Sum64(), n: n, text: text, isWhole: isWhole})
	}
	return text, err
}

func (c *pageCache) get() cachedPage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.page
}

func (c *pageCache) put(page cachedPage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expiry != nil {
		c.expiry.Stop()
	}
	c.page = page
	if page.text != "" {
		c.expiry = time.AfterFunc(maxPageAge, func() { c.put(cachedPage{}) })
	}
}
