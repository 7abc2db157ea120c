package weather

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/miniclawtest"
)

// Invented places, by the language that finds them. Smaller ones come first.
var gazetteer = map[string][]string{
	"zh": {
		`"name":"北京","feature_code":"PPL","admin1":"重庆","country":"中国"`,
		`"name":"北京市","feature_code":"PPLC","admin1":"北京市","country":"中国","population":18000000`,
		`"name":"杭州","feature_code":"PPLA","admin1":"浙江","country":"中国","population":9000000`,
	},
	"ru": {`"name":"Москва","feature_code":"PPLC","country":"Россия","population":10000000`},
	"en": {
		`"name":"Portland","admin1":"Maine","country":"United States","country_code":"US","population":66000`,
		`"name":"Portland","admin1":"Oregon","country":"United States","country_code":"US","population":650000`,
		`"name":"Yorkton","country":"Canada","population":200000`,
		`"name":"York","country":"United Kingdom","country_code":"GB","population":150000`,
	},
}

func refuse(w http.ResponseWriter, status int, reason string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":true,"reason":%q}`, reason)
}

// geocode matches as the service does: two characters exactly, more by prefix.
func geocode(w http.ResponseWriter, r *http.Request) {
	if n, _ := strconv.Atoi(r.FormValue("count")); n < 1 || n > 100 {
		refuse(w, http.StatusBadRequest, "Parameter count must be between 1 and 100.")
		return
	}
	name := strings.ToLower(r.FormValue("name"))
	var results []json.RawMessage
	for id, fields := range gazetteer[r.FormValue("language")] {
		stored := strings.ToLower(strings.Split(fields, `"`)[3])
		length := utf8.RuneCountInString(name)
		if length == 2 && stored == name || length > 2 && strings.HasPrefix(stored, name) {
			results = append(results, fmt.Appendf(nil, `{"id":%d,"latitude":30.29,"longitude":120.16,%s}`, id, fields))
		}
	}
	_ = json.NewEncoder(w).Encode(struct {
		Results []json.RawMessage `json:"results,omitempty"`
	}{results})
}

func forecast(w http.ResponseWriter, r *http.Request) {
	days, _ := strconv.Atoi(r.FormValue("forecast_days"))
	temperature := map[string]string{"celsius": "14.2", "fahrenheit": "57.6"}[r.FormValue("temperature_unit")]
	variables := strings.Count(r.FormValue("current")+","+r.FormValue("daily"), ",") + 1
	if r.FormValue("latitude") != "30.29" || r.FormValue("timezone") != "auto" || days > 16 || temperature == "" ||
		variables > 10 {
		refuse(w, http.StatusBadRequest, "bad request "+r.URL.RawQuery)
		return
	}
	fmt.Fprintf(w, `{"timezone":"Asia/Shanghai","current":{"time":"2025-03-12T10:15","temperature_2m":%s,"apparent_temperature":null,"weather_code":2},
		"daily":{"time":["2025-03-12","2025-03-13"],"weather_code":[0,null],"temperature_2m_max":[0.0,null],"temperature_2m_min":[-3.5]}}`, temperature)
}

func setUp(t *testing.T, forecast http.HandlerFunc) *miniclawtest.Gate {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/search", geocode)
	mux.HandleFunc("GET /v1/forecast", forecast)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return miniclawtest.New(t, Tools(Config{server.URL + "/v1/search", server.URL + "/v1/forecast", "paid-key"})...)
}

func TestPlaces(t *testing.T) {
	gate := setUp(t, forecast)
	for city, want := range map[string]string{
		"北京": "北京市, 中国", "北京，重庆": "北京, 重庆, 中国", "杭州市": "杭州, 浙江, 中国", "浙江省杭州市": "杭州, 浙江, 中国", "москва": "Москва, Россия",
		"Portland": "Portland, Oregon, United States", "Portland, Maine, United States": "Portland, Maine, United States",
		"York": "York, United Kingdom", "york, UK": "York, United Kingdom",
	} {
		got := miniclawtest.Decode[report](t, gate, "get_weather", fmt.Sprintf(`{"city": %q}`, city))
		if got.Place != want {
			t.Errorf("%s: got %s, want %s", city, got.Place, want)
		}
	}
	for city, want := range map[string]string{
		"京":               "too short",
		"Atlantis":        "no city",
		"Portland, Texas": "Portland, Maine",
	} {
		if got := gate.Fails(t, "get_weather", fmt.Sprintf(`{"city": %q}`, city)); !strings.Contains(got, want) {
			t.Errorf("%s: %s", city, got)
		}
	}
}

func TestMissingIsUnknownAndZeroIsZero(t *testing.T) {
	gate := setUp(t, forecast)
	got := miniclawtest.Decode[report](t, gate, "get_weather", `{"city": "北京", "unit": "fahrenheit"}`)
	if got.Current != (current{"2025-03-12T10:15", "partly cloudy", "57.6 °F", unknown, unknown, unknown}) ||
		got.Days[0] != (day{"2025-03-12 Wednesday", "clear", "-3.5 °F", "0.0 °F", unknown, unknown}) ||
		got.Days[1] != (day{"2025-03-13 Thursday", unknown, unknown, unknown, unknown, unknown}) ||
		got.OtherPlaces[0] != "北京, 重庆, 中国" || !strings.Contains(got.Credit, "https://open-meteo.com/") {
		t.Errorf("got %+v", got)
	}
}

func TestOutageIsAnError(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"Minutely": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, 429, "Minutely API request limit exceeded")
		},
		"HTTP 502":    func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) },
		"unreadable":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"no forecast": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		"be reached":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		gate := setUp(t, handler)
		got := gate.Fails(t, "get_weather", `{"city": "York"}`)
		if !strings.Contains(got, want) || strings.Contains(got, "paid-key") {
			t.Errorf("want %q and no key in: %s", want, got)
		}
	}
}
