package weather

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

type place struct {
	ID                  int64
	Name                string
	Latitude, Longitude json.Number
	FeatureCode         string `json:"feature_code"`
	CountryCode         string `json:"country_code"`
	Country             string
	Admin1, Admin2      string
	Population          int64
}

func (p place) String() string {
	parts := slices.DeleteFunc([]string{p.Name, p.Admin1, p.Country}, func(s string) bool { return s == "" })
	return strings.Join(slices.Compact(parts), ", ")
}

// findPlaces returns the places that text may mean, the likeliest first.
func (c Config) findPlaces(ctx context.Context, text string) ([]place, error) {
	name, regions := splitPlace(text)
	if utf8.RuneCountInString(name) < 2 {
		return nil, fmt.Errorf("%q is too short; give a city's name of two characters or more", name)
	}
	// A Chinese city is stored either with 市 or without, and is found only as stored.
	lang := languageOf(name)
	spellings := []string{name}
	if lang == "zh" {
		bare := strings.TrimSuffix(name, "市")
		spellings = []string{bare, bare + "市"}
	}
	var places []place
	for _, spelling := range spellings {
		var reply struct{ Results []place }
		params := url.Values{"name": {spelling}, "language": {lang}, "count": {"100"}}
		if err := c.get(ctx, c.GeocodingURL, params, &reply); err != nil {
			return nil, err
		}
		for _, p := range reply.Results {
			if !slices.ContainsFunc(places, func(known place) bool { return known.ID == p.ID }) {
				places = append(places, p)
			}
		}
	}
	if len(places) == 0 {
		return nil, fmt.Errorf("no city is called %q; check the spelling, or try its English name or a city nearby "+
			"(provinces are not listed)", name)
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(b.weight(spellings), a.weight(spellings)), cmp.Compare(b.rank(), a.rank()))
	})
	inRegion := slices.DeleteFunc(slices.Clone(places), func(p place) bool {
		return slices.ContainsFunc(regions, func(region string) bool { return !p.liesIn(region) })
	})
	if len(inRegion) == 0 {
		return nil, fmt.Errorf("found no %s; spell out the region, or choose from: %s",
			text, strings.Join(append([]string{places[0].String()}, alternatives(places)...), "; "))
	}
	return inRegion, nil
}

// splitPlace takes apart "Portland, Maine" and "浙江省杭州".
func splitPlace(text string) (name string, regions []string) {
	parts := strings.Split(width.Fold.String(text), ",")
	name = strings.TrimSpace(parts[0])
	regions = parts[1:]
	province, city, _ := strings.Cut(name, "省")
	if city != "" && utf8.RuneCountInString(province) > 1 {
		return city, append(regions, province)
	}
	return name, regions
}

func languageOf(name string) string {
	has := func(scripts ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, scripts...) })
	}
	switch {
	case has(unicode.Hiragana, unicode.Katakana):
		return "ja"
	case has(unicode.Han):
		return "zh"
	case has(unicode.Hangul):
		return "ko"
	case has(unicode.Cyrillic):
		return "ru"
	}
	return "en"
}

// rank counts a capital as ten times its size, and a region's seat as three times.
func (p place) rank() int64 {
	switch p.FeatureCode {
	case "PPLC":
		return 10
	case "PPLA":
		return 3
	}
	return 1
}

// weight says how likely a place is to be the one meant. The service also
// matches the beginnings of names, so Bern must outweigh a larger Bernau.
func (p place) weight(spellings []string) int64 {
	weight := (p.Population + 1000) * p.rank()
	if slices.ContainsFunc(spellings, func(s string) bool { return folded(s) == folded(p.Name) }) {
		weight *= 100
	}
	return weight
}

func (p place) liesIn(region string) bool {
	region = folded(region)
	switch region {
	case "uk":
		region = "gb"
	case "usa", "сша":
		region = "us"
	}
	if region == "" || region == folded(p.CountryCode) {
		return true
	}
	// Two letters are a code, as in "Portland, ME", and not the start of a name.
	return len(region) > 2 && slices.ContainsFunc([]string{p.Country, p.Admin1, p.Admin2}, func(name string) bool {
		return strings.HasPrefix(folded(name), strings.TrimRight(region, "省市"))
	})
}

// folded drops case and accents.
func folded(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(strings.TrimSpace(name)))
}

// alternatives names up to three places besides the first.
func alternatives(places []place) []string {
	var names []string
	for _, p := range places {
		if name := p.String(); !slices.Contains(names, name) && len(names) < 4 {
			names = append(names, name)
		}
	}
	return names[1:]
}
