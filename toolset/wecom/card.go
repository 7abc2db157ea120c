package wecom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// An object is a part of a card, passed on as it is given.
type object = map[string]any

type card struct {
	Source    object   `json:"template_card_source" description:"{icon_url, desc, desc_color}"`
	MainTitle object   `json:"template_card_main_title" description:"{title, desc}"`
	Action    object   `json:"template_card_card_action" description:"What a tap opens: {type: 1, url} or {type: 2, appid, pagepath}"`
	Quote     object   `json:"template_card_quote_area,omitempty" description:"{type, url, title, quote_text}"`
	Rows      []object `json:"template_card_horizontal_content_list,omitempty" description:"Each {keyname, value}, with {type: 1, url} for a link" maxItems:"6"`
	Links     []object `json:"template_card_jump_list,omitempty" description:"Each {type: 1, title, url}" maxItems:"3"`
}

type textCard struct {
	card
	Emphasis object `json:"template_card_emphasis_content,omitempty" description:"A large figure: {title, desc}"`
	SubTitle string `json:"template_card_sub_title_text,omitempty"`
	target
}

type newsCard struct {
	card
	Image     object   `json:"template_card_image,omitempty" description:"{url, aspect_ratio}"`
	ImageText object   `json:"template_card_image_text_area,omitempty" description:"{type, url, title, desc, image_url}"`
	Sections  []object `json:"template_card_vertical_content_list,omitempty" description:"Each {title, desc}" maxItems:"4"`
	target
}

func (s *sender) sendTextCard(ctx context.Context, args textCard) (receipt, error) {
	return s.sendCard(ctx, args.target, "text_notice", args.MainTitle, args)
}

func (s *sender) sendNewsCard(ctx context.Context, args newsCard) (receipt, error) {
	if len(args.Image)+len(args.ImageText) == 0 {
		return receipt{}, errors.New(`a news card needs a picture: give template_card_image, such as {"url": "https://…"}`)
	}
	return s.sendCard(ctx, args.target, "news_notice", args.MainTitle, args)
}

// sendCard sends the parameters under the service's names, which lack their prefix.
func (s *sender) sendCard(ctx context.Context, to target, cardType string, title object, args any) (receipt, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return receipt{}, err
	}
	var params map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &params); err != nil {
		return receipt{}, err
	}

	body := object{"card_type": cardType}
	for param, value := range params {
		field, isCardField := strings.CutPrefix(param, "template_card_")
		if field == "image" {
			field = "card_image"
		}
		if isCardField {
			body[field] = value
		}
	}
	return s.deliver(ctx, to, message{"template_card", body, fmt.Sprint(title["title"])})
}
