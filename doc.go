// Package miniclaw gives any AI agent your own tools, safely.
//
// Begin with [NewTool], which turns a function into a [Tool], and add it to a
// [Registry]. Package mcpserver then serves the registry over MCP, package
// agent offers it to a model, and package cli makes commands of it.
//
// However a call arrives, it passes one gate, [Registry.Call]:
//
//  1. May this [Caller] use the tool?
//  2. The arguments are converted to their declared types and validated.
//  3. Each [Hook] may refuse, and then a person may have to approve.
//  4. The handler runs, with a deadline and with its panics recovered.
//  5. [Secrets] are masked, the [Result] is capped, and the hooks see it.
package miniclaw
