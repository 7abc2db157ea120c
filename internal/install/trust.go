package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// UntrustedHooks returns the events whose hook a client of m has, and skips until the user
// approves it. Only Codex does that: the user's settings hold a hash of each hook as it was approved.
func (m Machine) UntrustedHooks(c Client, program Program) (events []string, err error) {
	if c.Name != "codex" {
		return nil, nil
	}
	hooks, err := openSettings(c.HookFile)
	if err != nil {
		return nil, err
	}
	settings, err := openSettings(m.inProject(c, "").ServerFile)
	if err != nil {
		return nil, err
	}

	for _, event := range c.hooks.events {
		keys := findHook(hooks.document, event, program)
		const depthInGroup = 5 // hooks, the event, the group's position, hooks and the hook's position
		if len(keys) != depthInGroup {
			continue
		}
		name := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(event, "_$0"))
		id := strings.Join([]string{c.HookFile, name, keys[2], keys[4]}, ":")
		state, _ := settings.get("hooks", "state", id).(object)

		hash := codexHash(name, hooks.get(keys[0], event, keys[2], "matcher"), decode[object](hooks.get(keys...)))
		if state["trusted_hash"] != hash || state["enabled"] == false {
			events = append(events, event)
		}
	}
	return events, nil
}

// codexHash hashes a hook as Codex does: with its defaults, as JSON with sorted keys. Matcher may be nil.
func codexHash(event string, matcher any, hook object) string {
	const defaultTimeout = 600
	hook["async"] = hook["async"] == true
	if hook["timeout"] == nil {
		hook["timeout"] = defaultTimeout
	}
	identity := object{"event_name": event, "hooks": []any{hook}}
	if matcher != nil {
		identity["matcher"] = matcher
	}

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(identity) // it was decoded from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}
