#!/bin/sh
# Stands in for a coding agent that deletes two files by mistake. Like Claude
# Code, it tells miniclaw's hook of the command before and after running it.
set -e
cd "$(dirname "$0")"
command='rm orders.db shop.sql'

tell_hook() {
  miniclaw guard <<EVENT
{"hook_event_name": "$1", "permission_mode": "dontAsk", "tool_use_id": "$$",
 "tool_name": "Bash", "tool_input": {"command": "$command"}}
EVENT
}

tell_hook PreToolUse # a denial ends the script here
echo "agent: $command"
$command
tell_hook PostToolUse | sed 's/^{"systemMessage":"\(.*\)"}$/\1/'
