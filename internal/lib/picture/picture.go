// Package picture scales down an image that is too large to send to a model. Begin with [Fit].
package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	_ "image/png" // for image.Decode
	"io"
)

const (
	maxFileBytes = 128 << 20
	maxPixels    = 70_000_000 // of an image to decode, which is above a phone's 64 megapixels

	// Services scale an image to less than this, and some refuse a longer side.
	maxScaledPixels = 6_000_000
	maxScaledSide   = 8000
)

// Fit returns an image, and its MIME type, in at most maxBytes. One that fits is returned as it
// is. A larger JPEG or PNG becomes a smaller JPEG, upright, on white and without its metadata.
func Fit(r io.Reader, mimeType string, maxBytes int) (data []byte, newType string, err error) {
	data, err = io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, "", err
	case len(data) <= maxBytes:
		return data, mimeType, nil
	case len(data) > maxFileBytes:
		return nil, "", fmt.Errorf("the image is over the limit of %d MiB; make a smaller copy", maxFileBytes>>20)
	case mimeType != "image/jpeg" && mimeType != "image/png":
		const format = "the image is over %g MB, and only JPEG and PNG can be scaled down; make a smaller copy"
		return nil, "", fmt.Errorf(format, float64(maxBytes)/1e6)
	}

	source, err := decode(data)
	if err != nil {
		return nil, "", fmt.Errorf("the image is over %g MB, and cannot be scaled down: %w", float64(maxBytes)/1e6, err)
	}
	data, err = encodeWithin(source, orientationOf(data), maxBytes)
	return data, "image/jpeg", err
}

func decode(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fmt.Errorf("it has more than %d megapixels; make a smaller copy", maxPixels/1_000_000)
	}
	source, _, err := image.Decode(bytes.NewReader(data))
	return source, err
}

// encodeWithin returns the largest whole fraction of source, such as a half or a third, that fits as a JPEG.
func encodeWithin(source image.Image, o orientation, maxBytes int) ([]byte, error) {
	width, height := source.Bounds().Dx(), source.Bounds().Dy()
	longSide := max(width, height)
	for factor := 1; factor <= longSide; factor++ {
		if width*height > maxScaledPixels*factor*factor || longSide > maxScaledSide*factor {
			continue
		}
		var encoded bytes.Buffer
		err := jpeg.Encode(&encoded, o.upright(shrink(source, factor)), &jpeg.Options{Quality: 85})
		if err != nil || encoded.Len() <= maxBytes {
			return encoded.Bytes(), err
		}
	}
	return nil, fmt.Errorf("no image fits in %d bytes", maxBytes)
}

// shrink makes each square of factor by factor pixels into one of their mean colour.
func shrink(source image.Image, factor int) *image.RGBA {
	bounds := source.Bounds()
	small := image.NewRGBA(image.Rect(0, 0, (bounds.Dx()+factor-1)/factor, (bounds.Dy()+factor-1)/factor))
	band := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), min(factor, bounds.Dy()))) // one row of squares

	for y := range small.Rect.Dy() {
		top := bounds.Min.Add(image.Pt(0, y*factor))
		draw.Draw(band, band.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(band, band.Rect, source, top, draw.Over)
		height := min(factor, bounds.Max.Y-top.Y)
		for x := range small.Rect.Dx() {
			square := image.Rect(x*factor, 0, min((x+1)*factor, bounds.Dx()), height)
			small.SetRGBA(x, y, mean(band, square))
		}
	}
	return small
}

func mean(m *image.RGBA, area image.Rectangle) color.RGBA {
	var red, green, blue int
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			pixel := m.RGBAAt(x, y)
			red += int(pixel.R)
			green += int(pixel.G)
			blue += int(pixel.B)
		}
	}
	count := area.Dx() * area.Dy()
	return color.RGBA{R: uint8(red / count), G: uint8(green / count), B: uint8(blue / count), A: 0xff}
}
