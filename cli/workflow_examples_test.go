package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestTheExampleWorkflows(t *testing.T) {
	t.Parallel()
	weather := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"results": [{"id": 1, "name": "Hangzhou", "latitude": 30.29, "longitude": 120.16}], "timezone": "Asia/Shanghai",
			"current": {"time": "2030-03-04T08:30"},
			"daily": {"time": ["2030-03-04"], "weather_code": [0], "temperature_2m_min": [7], "temperature_2m_max": [15]}}`)
	}))
	defer weather.Close()
	config := strings.Replace(text(t, "../examples/workflows/miniclaw.yaml"), "../shop/", "", 1)
	o := newOffice(t, config+fmt.Sprintf("weather: {geocoding_url: %q, forecast_url: %[1]q}\n", weather.URL))
	storetest.Exec(t, filepath.Join(o.home, "orders.db"), "CREATE TABLE orders (id, status); "+
		"INSERT INTO orders VALUES (1042, 'shipped')")
	model := o.withModel(modeltest.Turn{Text: "1042 is on its way."})

	o.says("done", "call", "send_greeting", "name=梅")
	o.says("done", "call", "complete_todo", "todo_id="+o.says(`\d+`, "call", "add_todo", "content=finished"))
	o.says("交报告", "call", "add_todo", "content=交报告")
	o.says("is done", "run", "morning_digest")
	o.says("failed at order: Order 7 was not found", "run", "order_update", "order_id=7")
	run := o.says(`run-\w+`, "run", "order_update")
	if asked := model.Last(); o.sent("on its way") != 0 || !strings.Contains(asked.Prompts[0], `"shipped"`) ||
		!strings.Contains(asked.Body, "list_todos") || strings.Contains(asked.Body, `"send_message"`) ||
		strings.Contains(asked.Body, `"add_todo"`) {
		t.Errorf("sent %q before the yes, having asked %s", o.messages, asked.Body)
	}
	o.says("is done", "approve", run)
	for _, want := range []string{"Hello, 梅!", `7 °C to 15 °C\n\n- 交报告\n\n`, "1042 is on its way."} {
		if o.sent(want) != 1 {
			t.Errorf("want %s once in %q", want, o.messages)
		}
	}
}
