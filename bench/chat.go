package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const agentPeers = "peers/agents"

func installAgents() { pipInstall(agentPeers) }

func measureChat() {
	measureOneTurn()
	measureSlowReads()
	measureLongRuns()
}

// assistant returns `miniclaw chat` with all its tools, and one that takes a second.
func assistant(m *scriptedModel, provider string) *program {
	config := filepath.Join(scratch(), "miniclaw.yaml")
	check(os.WriteFile(config, fmt.Appendf(nil, `weather: {geocoding_url: %[1]s/search, forecast_url: %[1]s/forecast}
tools:
  slow: {description: Wait a second., effect: read, command: [sh, -c, "sleep 1; echo waited"]}
`, m.URL), 0o600))
	return ours("chat", "--config", config, "--model", provider+"/scripted", "--base-url", m.URL, "--max-steps", "1000")
}

// ask runs p through m's script. The results that p sent back must hold each proof.
func ask(p *program, m *scriptedModel, proofs ...string) []modelStep {
	var stderr bytes.Buffer
	command := p.command("What time is it, how is the weather in Beijing, and what is 2^10?")
	command.Stderr = &stderr
	answer, err := command.Output()
	steps, last := m.restart()
	unproven := slices.ContainsFunc(proofs, func(proof string) bool { return !bytes.Contains(last, []byte(proof)) })
	if err != nil || string(answer) != finalAnswer+"\n" || len(steps) != m.turns+1 || unproven {
		log.Panicf("%s answered %q after %d requests: %v\n%s\n%s", p.name, answer, len(steps), err, &stderr, last)
	}
	return steps
}

// peak asks GNU time for the megabytes of the largest process that run starts.
func peak(p *program, run func(*program)) float64 {
	report := filepath.Join(scratch(), "peak")
	measured := *p
	measured.argv = append([]string{"/usr/bin/time", "-f", "%M", "-o", report}, p.argv...)
	run(&measured)
	return must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(report)))), 64)) / 1024
}

func measureOneTurn() {
	m := newScriptedModel(1, toolCall{"get_time", "{}"}, toolCall{"get_weather", `{"city":"Beijing"}`},
		toolCall{"calculator", `{"expr":"2^10"}`})
	defer m.Close()
	peer := func(name, script string) *program {
		return &program{name: name, argv: []string{
			python(agentPeers), must(filepath.Abs(filepath.Join(agentPeers, script))),
		}, env: []string{
			"OPENAI_BASE_URL=" + m.URL, "OPENAI_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + m.URL, "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK=1",
		}}
	}
	run := func(p *program) { ask(p, m, "17 °C", "1024") }
	table("One turn of three calls and the answer, as a whole process", "Program", "Time", "Against ours", "Peak MB",
		"Against ours")
	us := assistant(m, "openai")
	ourTime := timed(51, func() { run(us) })
	ourPeak := peak(us, run)
	row(us.name, ourTime, "", ourPeak, "")
	for _, p := range []*program{
		peer("OpenAI Agents SDK", "openai_agents.py"), peer("Claude Agent SDK", "claude_agent.py"),
		peer("Python loop on openai", "bare_loop.py"),
	} {
		took := timed(5, func() { run(p) })
		megabytes := peak(p, run)
		row(p.name, took, ratio(took, ourTime), megabytes, ratio(megabytes, ourPeak))
	}
	fmt.Println("\nminiclaw offers all its tools, fetches the weather from a double, " +
		"logs the calls and saves the conversation. " +
		"The peers offer three stubs. The Claude Agent SDK's peak is that of the larger of its two processes.")
}

func measureSlowReads() {
	m := newScriptedModel(1, slices.Repeat([]toolCall{{"slow", "{}"}}, 3)...)
	defer m.Close()
	p := assistant(m, "openai")
	table("Three reads of 1 s each", "Program", "Whole process")
	row(p.name, timed(3, func() { ask(p, m, "waited") }))
}

func measureLongRuns() {
	const turns, window = 200, 20
	table("A run of 200 steps: the first 20 and the last 20", "Provider", "Tool", "First", "Last", "Time grows",
		"First, kB", "Last, kB", "Size grows")
	for _, provider := range []string{"openai", "anthropic"} {
		for _, call := range []toolCall{{"calculator", `{"expr":"2^10"}`}, {"add_todo", `{"content":"1024"}`}} {
			m := newScriptedModel(turns, call)
			var first, last []modelStep
			for range 3 {
				steps := ask(assistant(m, provider), m, "1024")[1:]
				first, last = append(first, steps[:window]...), append(last, steps[turns-window:]...)
			}
			m.Close()
			a, b := medianStep(first), medianStep(last)
			row(provider, call.name, a.took, b.took, ratio(b.took, a.took), a.bytes/1000, b.bytes/1000,
				ratio(b.bytes, a.bytes))
		}
	}
}

func medianStep(steps []modelStep) modelStep {
	var times []time.Duration
	var sizes []float64
	for _, step := range steps {
		times, sizes = append(times, step.took), append(sizes, step.bytes)
	}
	return modelStep{median(times), median(sizes)}
}
