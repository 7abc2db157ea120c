package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/toolset/weather"
	"github.com/miniclaw/miniclaw/toolset/wecom"
)

func (h *host) addWeCom() error {
	var environ []string
	for _, name := range h.vars.Names() {
		if strings.HasPrefix(name, "WECOM_") {
			environ = append(environ, name+"="+h.vars.Get(name))
		}
	}
	toolset := wecom.New(wecom.Config{Environ: environ, Roots: h.roots, Secrets: h.secrets, StateDir: h.home})
	h.resources, h.prompts = append(h.resources, toolset.Resources()...), append(h.prompts, toolset.Prompts()...)
	if toolset.Tools() == nil {
		missing := failing(miniclaw.Tool{Name: "send_message", Category: "message"}, errors.New("send_message is not set up: this process has no WeCom bot; run `"+h.app.Name+" secret set WECOM_WEBHOOK_URL`"))
		missing.Unlisted = true
		if err := h.registry.Add(missing); err != nil {
			return err
		}
	}
	h.dormant = append(h.dormant, miniclaw.Tool{Name: "send_wecom_image", Category: "image"})
	for _, name := range []string{"send_message", "send_wecom_file", "send_wecom_template_card_text_notice", "send_wecom_template_card_news_notice", "list_wecom_bots"} {
		h.dormant = append(h.dormant, miniclaw.Tool{Name: name, Category: "message"})
	}
	return h.registry.Add(toolset.Tools()...)
}

func (h *host) addWeather() error {
	settings := h.settings.Weather
	var failure error
	for _, setting := range []*string{&settings.GeocodingURL, &settings.ForecastURL, &settings.APIKey} {
		value, err := h.vars.Expand(*setting)
		*setting, failure = value, cmp.Or(failure, h.file.Locate(config.At(err, "weather")))
	}
	h.secrets.Add(settings.APIKey)
	tools := weather.Tools(settings)
	if failure != nil {
		for i, tool := range tools {
			tools[i] = failing(tool, failure)
		}
	}
	return h.registry.Add(tools...)
}

// failing returns a tool that is listed as tool is, but whose calls report err.
func failing(tool miniclaw.Tool, err error) miniclaw.Tool {
	broken := miniclaw.NewRawTool(tool.Name, tool.Description, tool.InputSchema, func(context.Context, json.RawMessage) (miniclaw.Result, error) {
		return miniclaw.Result{}, err
	})
	broken.Title, broken.Category, broken.Effect = tool.Title, tool.Category, tool.Effect
	return broken
}
