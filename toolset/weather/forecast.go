package weather

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"time"
)

const unknown = "unknown"

type current struct {
	LocalTime   string `json:"local_time"`
	Weather     string `json:"weather"`
	Temperature string `json:"temperature"`
	FeelsLike   string `json:"feels_like"`
	Humidity    string `json:"humidity"`
	Wind        string `json:"wind"`
}

type day struct {
	Date                string `json:"date"`
	Weather             string `json:"weather"`
	Low                 string `json:"low"`
	High                string `json:"high"`
	Precipitation       string `json:"precipitation"`
	PrecipitationChance string `json:"precipitation_chance"`
}

// A reading is empty where the service sent null or nothing.
type reading = json.Number

func (c Config) forecast(ctx context.Context, p place, q query) (report, error) {
	params := url.Values{
		"latitude": {p.Latitude.String()}, "longitude": {p.Longitude.String()},
		"current":  {"temperature_2m,apparent_temperature,relative_humidity_2m,weather_code,wind_speed_10m"},
		"daily":    {"weather_code,temperature_2m_max,temperature_2m_min,precipitation_sum,precipitation_probability_max"},
		"timezone": {"auto"}, "forecast_days": {strconv.Itoa(q.Days)}, "temperature_unit": {q.Unit},
	}
	degrees, speed, depth := " °C", " km/h", " mm"
	if q.Unit == "fahrenheit" {
		degrees, speed, depth = " °F", " mph", " in"
		params.Set("wind_speed_unit", "mph")
		params.Set("precipitation_unit", "inch")
	}
	var reply struct {
		Timezone string
		Current  struct {
			Time        string
			Code        reading `json:"weather_code"`
			Temperature reading `json:"temperature_2m"`
			FeelsLike   reading `json:"apparent_temperature"`
			Humidity    reading `json:"relative_humidity_2m"`
			Wind        reading `json:"wind_speed_10m"`
		}
		Daily struct {
			Time   []string
			Code   []reading `json:"weather_code"`
			Low    []reading `json:"temperature_2m_min"`
			High   []reading `json:"temperature_2m_max"`
			Sum    []reading `json:"precipitation_sum"`
			Chance []reading `json:"precipitation_probability_max"`
		}
	}
	if err := c.get(ctx, c.ForecastURL, params, &reply); err != nil {
		return report{}, err
	}
	now, daily := reply.Current, reply.Daily
	if now.Time == "" {
		return report{}, errors.New("the weather service's reply holds no forecast, so the weather is not known")
	}
	r := report{TimeZone: reply.Timezone, Current: current{
		LocalTime: now.Time, Weather: describe(now.Code),
		Temperature: measure(now.Temperature, degrees), FeelsLike: measure(now.FeelsLike, degrees),
		Humidity: measure(now.Humidity, "%"), Wind: measure(now.Wind, speed),
	}}
	for i, date := range daily.Time {
		if t, err := time.Parse(time.DateOnly, date); err == nil {
			date += " " + t.Weekday().String()
		}
		r.Days = append(r.Days, day{
			Date: date, Weather: describe(at(daily.Code, i)),
			Low: measure(at(daily.Low, i), degrees), High: measure(at(daily.High, i), degrees),
			Precipitation: measure(at(daily.Sum, i), depth), PrecipitationChance: measure(at(daily.Chance, i), "%"),
		})
	}
	return r, nil
}

func at(readings []reading, i int) reading {
	if i < len(readings) {
		return readings[i]
	}
	return ""
}

func measure(value reading, unit string) string {
	if value == "" {
		return unknown
	}
	return value.String() + unit
}

// describe puts a WMO code into words.
func describe(code reading) string {
	words := [...]string{
		0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "rime fog",
		51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle", 57: "dense freezing drizzle",
		61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "heavy freezing rain",
		71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
		80: "light showers", 81: "showers", 82: "violent showers", 85: "light snow showers", 86: "heavy snow showers",
		95: "thunderstorm", 96: "strong thunderstorm, hail possible", 99: "severe thunderstorm, hail possible",
	}
	if n, err := code.Float64(); err == nil && 0 <= n && n < float64(len(words)) && words[int(n)] != "" {
		return words[int(n)]
	}
	return unknown
}
