package modeltest

import "encoding/json"

// A content is what a message or a result holds in any format: a string, or a list of parts.
type content struct {
	text   string
	images []string // as data URLs
}

// An imageSource is an image in Anthropic's format.
type imageSource struct {
	MediaType string `json:"media_type"`
	Data      string
}

func (s imageSource) url() string { return "data:" + s.MediaType + ";base64," + s.Data }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		ImageURL   json.RawMessage `json:"image_url"`
		Source     imageSource
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}

	for _, part := range parts {
		var image struct{ URL string }
		var err error
		switch part.Type {
		case "image_url":
			err = json.Unmarshal(part.ImageURL, &image)
		case "input_image":
			err = json.Unmarshal(part.ImageURL, &image.URL)
		case "image":
			image.URL = part.Source.url()
		default:
			c.text += part.Text
			continue
		}
		if err != nil {
			return err
		}
		c.images = append(c.images, image.URL)
	}
	return nil
}
