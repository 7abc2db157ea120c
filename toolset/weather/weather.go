// Package weather reports the weather from Open-Meteo. Begin with [New].
package weather

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/toolset"
)

// Config chooses the service. The zero value is Open-Meteo's free one, which
// is for non-commercial use.
type Config struct {
	GeocodingURL string `yaml:"geocoding_url" description:"Whole URL of the place search"`
	ForecastURL  string `yaml:"forecast_url" description:"Whole URL of the forecast"`
	APIKey       string `yaml:"api_key" description:"Key of a paid Open-Meteo plan"`
}

const credit = "Weather data by Open-Meteo.com (https://open-meteo.com/), place names by GeoNames; " +
	"both under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/). Weather codes are put into words."

type query struct {
	City string `json:"city" description:"May end in a region or country" minLength:"1" maxLength:"200"`
	Unit string `json:"unit" enum:"celsius,fahrenheit" default:"celsius"`
	Days int    `json:"days" minimum:"1" maximum:"16" default:"5"`
}

type report struct {
	Place       string   `json:"place"`
	OtherPlaces []string `json:"other_places,omitempty" description:"Places of the same name; pass one as city to get it"`
	TimeZone    string   `json:"time_zone"`
	Current     current  `json:"current"`
	Days        []day    `json:"days"`
	Credit      string   `json:"credit" description:"Show this beside the data"`
}

// New returns the toolset.
func New(config Config) toolset.Set {
	return toolset.Set{
		All:          Tools(config),
		Instructions: []toolset.Instruction{{Tool: "get_weather", Text: "Use get_weather for forecasts."}},
		ForMembers:   true,
	}
}

// Tools returns only the tool of [New]: get_weather.
func Tools(config Config) []miniclaw.Tool {
	plan := ""
	if config.APIKey != "" {
		plan = "customer-"
	}
	config.GeocodingURL = cmp.Or(config.GeocodingURL, "https://"+plan+"geocoding-api.open-meteo.com/v1/search")
	config.ForecastURL = cmp.Or(config.ForecastURL, "https://"+plan+"api.open-meteo.com/v1/forecast")
	tool := miniclaw.NewTool("get_weather", "Get the weather and forecast. Say which place was chosen.", config.report)
	tool.Title = "Weather"
	tool.Category = "utility"
	tool.Effect = miniclaw.Read
	return []miniclaw.Tool{tool}
}

func (c Config) report(ctx context.Context, q query) (report, error) {
	places, err := c.findPlaces(ctx, q.City)
	if err != nil {
		return report{}, err
	}
	r, err := c.forecast(ctx, places[0], q)
	r.Place = places[0].String()
	r.OtherPlaces = alternatives(places)
	r.Credit = credit
	return r, err
}

// get decodes one reply. Its errors leave out the URL, which may hold the key.
func (c Config) get(ctx context.Context, endpoint string, params url.Values, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, 9*time.Second) // three of these fit in a call
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint, nil)
	if err != nil {
		return errors.New("weather.geocoding_url and weather.forecast_url must be whole URLs")
	}
	values := req.URL.Query()
	maps.Copy(values, params)
	if c.APIKey != "" {
		values.Set("apikey", c.APIKey)
	}
	req.URL.RawQuery = values.Encode()
	resp, err := tracing.Send(http.DefaultClient, req)
	if err != nil {
		return fmt.Errorf("the weather service cannot be reached, so the weather is not known: %w", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	var refusal struct {
		Error  bool
		Reason string
	}
	_ = json.Unmarshal(body, &refusal) // any other body is no refusal
	if refusal.Error || resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the weather service answered HTTP %d, so the weather is not known: %.300s",
			resp.StatusCode, cmp.Or(refusal.Reason, "try again later"))
	}
	if err == nil {
		err = json.Unmarshal(body, reply)
	}
	if err != nil {
		return fmt.Errorf("the weather service's reply is unreadable, so the weather is not known: %w", err)
	}
	return nil
}
