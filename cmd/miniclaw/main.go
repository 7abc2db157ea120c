// Miniclaw gives any AI agent your own tools, safely.
package main

import "github.com/miniclaw/miniclaw/cli"

// version is stamped into release builds.
var version string

func main() { cli.App{Version: version}.Main() }
