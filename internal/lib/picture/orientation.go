package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation says how to turn stored pixels upright. A camera stores them as its
// sensor lay, and notes in the Exif data how it was held.
type orientation struct {
	swapsAxes    bool
	flipX, flipY bool // after the swap
}

// orientations are by their number in Exif. Any other number means upright.
var orientations = [...]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {swapsAxes: true},
	6: {swapsAxes: true, flipX: true},
	7: {swapsAxes: true, flipX: true, flipY: true},
	8: {swapsAxes: true, flipY: true},
}

func (o orientation) upright(stored *image.RGBA) *image.RGBA {
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if o.swapsAxes {
		width, height = height, width
	}
	turned := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			from := image.Pt(x, y)
			if o.flipX {
				from.X = width - 1 - x
			}
			if o.flipY {
				from.Y = height - 1 - y
			}
			if o.swapsAxes {
				from.X, from.Y = from.Y, from.X
			}
			turned.SetRGBA(x, y, stored.RGBAAt(from.X, from.Y))
		}
	}
	return turned
}

// orientationOf reads a JPEG file's orientation. Without Exif data that gives one, it is upright.
func orientationOf(file []byte) orientation {
	const headerBytes, entryBytes, orientationTag = 8, 12, 0x0112
	exif := exifOf(file)
	if len(exif) < headerBytes {
		return orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}

	// The header points at a directory, which is a count and then that many entries.
	start := int64(order.Uint32(exif[4:]))
	if start+2 > int64(len(exif)) {
		return orientation{}
	}
	entries := exif[start+2:]
	for i := range min(int(order.Uint16(exif[start:])), len(entries)/entryBytes) {
		entry := entries[i*entryBytes:]
		tag, value := order.Uint16(entry), int(order.Uint16(entry[8:]))
		if tag == orientationTag && value < len(orientations) {
			return orientations[value]
		}
	}
	return orientation{}
}

// exifOf returns a JPEG file's Exif data, or nil. Each segment of the file is 0xff, a kind and its length.
func exifOf(file []byte) []byte {
	const app1, startOfPixels = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(file, []byte("\xff\xd8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfPixels {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			return nil
		}
		exif, isExif := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00"))
		if isExif && rest[1] == app1 {
			return exif
		}
		rest = rest[end:]
	}
	return nil
}
