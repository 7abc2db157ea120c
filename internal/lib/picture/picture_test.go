package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// photo returns a JPEG of 64 by 32 pixels whose top left corner is white, padded to over 5,000 bytes.
func photo(t testing.TB, order binary.AppendByteOrder, mark string, orientation uint16) []byte {
	m := image.NewGray(image.Rect(0, 0, 64, 32))
	draw.Draw(m, image.Rect(0, 0, 16, 16), image.White, image.Point{}, draw.Src)
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, m, nil); err != nil {
		t.Fatal(err)
	}

	exif := order.AppendUint32(order.AppendUint16([]byte("Exif\x00\x00"+mark), 42), 8)
	exif = order.AppendUint16(order.AppendUint16(order.AppendUint16(exif, 1), 0x0112), 3)
	exif = order.AppendUint16(order.AppendUint32(exif, 1), orientation)
	exif = append(exif, make([]byte, 5000)...)
	head := binary.BigEndian.AppendUint16([]byte("\xff\xd8\xff\xfe\x00\x04hi\xff\xe1"), uint16(len(exif)+2))
	return slices.Concat(head, exif, plain.Bytes()[2:])
}

func fitted(t *testing.T, file []byte, mimeType string, maxBytes int) image.Image {
	t.Helper()
	data, newType, err := Fit(bytes.NewReader(file), mimeType, maxBytes)
	if err != nil || newType != "image/jpeg" || len(data) > maxBytes {
		t.Fatalf("%d bytes of %s: %v", len(data), newType, err)
	}
	m, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func isWhite(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 240 }

func TestAPhotoComesOutUpright(t *testing.T) {
	whiteCorners := []image.Point{{0, 0}, {0, 0}, {63, 0}, {63, 31}, {0, 31}, {0, 0}, {31, 0}, {31, 63}, {0, 63}, {0, 0}}
	for mark, order := range map[string]binary.AppendByteOrder{"II": binary.LittleEndian, "MM": binary.BigEndian} {
		for number, corner := range whiteCorners {
			m := fitted(t, photo(t, order, mark, uint16(number)), "image/jpeg", 5000)
			isTall := m.Bounds().Dy() == 64
			if !isWhite(m.At(corner.X, corner.Y)) || isTall != (5 <= number && number <= 8) {
				t.Errorf("%s %d: %v is not white in %v", mark, number, corner, m.Bounds())
			}
		}
	}
}

func TestExifThatIsCutShortIsNoFault(t *testing.T) {
	file := photo(t, binary.BigEndian, "MM", 6)
	for length := range 30 {
		binary.BigEndian.PutUint16(file[10:], uint16(length))
		if got := orientationOf(file); got != (orientation{}) {
			t.Errorf("with %d bytes: %+v", length, got)
		}
	}
}

func TestAPNGShrinksUntilItFitsOnWhite(t *testing.T) {
	m := image.NewNRGBA(image.Rect(0, 0, 301, 203))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix[:len(m.Pix)/2]) // the lower half stays transparent
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	small := fitted(t, file.Bytes(), "image/png", 8000)
	if small.Bounds().Size() != image.Pt(151, 102) || !isWhite(small.At(150, 101)) || isWhite(small.At(9, 9)) {
		t.Errorf("%v, with %v in the corner", small.Bounds(), small.At(150, 101))
	}
}

func TestWhatFitsIsUntouched(t *testing.T) {
	data, mimeType, err := Fit(strings.NewReader("GIF89a"), "image/gif", 6)
	if string(data) != "GIF89a" || mimeType != "image/gif" || err != nil {
		t.Error(data, mimeType, err)
	}
}

func TestRefusals(t *testing.T) {
	whole := photo(t, binary.BigEndian, "MM", 1)
	huge := bytes.Replace(whole, []byte{8, 0, 32, 0, 64}, []byte{8, 0xff, 0, 0xff, 0}, 1)
	for _, c := range []struct {
		file           []byte
		mimeType, want string
	}{
		{whole, "image/webp", "only JPEG and PNG"},
		{whole[:len(whole)-20], "image/jpeg", "cannot be scaled down"},
		{huge, "image/jpeg", "70 megapixels"},
	} {
		_, _, err := Fit(bytes.NewReader(c.file), c.mimeType, 5000)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzFit(f *testing.F) {
	const maxBytes, maxSide = 700, 512
	var small bytes.Buffer
	_ = png.Encode(&small, image.NewNRGBA(image.Rect(0, 0, 9, 5))) // writing to memory cannot fail
	f.Add(small.Bytes())
	f.Add(photo(f, binary.BigEndian, "MM", 6))
	f.Fuzz(func(t *testing.T, file []byte) {
		orientationOf(file)
		if size, _, err := image.DecodeConfig(bytes.NewReader(file)); err == nil && max(size.Width, size.Height) > maxSide {
			t.Skip("it would be slow")
		}
		padded := slices.Concat(file, make([]byte, maxBytes+1))
		data, _, err := Fit(bytes.NewReader(padded), "image/jpeg", maxBytes)
		if err != nil {
			return
		}
		if _, err := jpeg.Decode(bytes.NewReader(data)); err != nil || len(data) > maxBytes {
			t.Errorf("%d bytes: %v", len(data), err)
		}
	})
}
