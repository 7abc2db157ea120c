package guard

import "bytes"

// A role is what an argument's name says of its value. Any other value is data.
type role int

const (
	dataRole      role = iota
	commandRole        // a command line, or a program and its arguments
	fileRole           // a path
	maybeFileRole      // a path, in some tools
	sqlRole            // SQL, in some tools
)

// roleOf takes a name in any style: file_path, filePath, FilePath.
func roleOf[Text string | []byte](key Text) role {
	var buffer [32]byte
	name := buffer[:0]
	for i := max(0, len(key)-len(buffer)); i < len(key); i++ {
		if c := key[i]; c != '_' && c != '-' {
			name = append(name, c|0x20) // in lower case
		}
	}

	switch string(name) {
	case "command", "commands", "cmd", "commandline", "shellcommand", "argv":
		return commandRole
	case "sql", "query", "statement":
		return sqlRole
	case "xpath", "jsonpath", "profile":
		return dataRole
	case "from", "to", "source", "destination", "src", "dest", "target", "uri", "include":
		return maybeFileRole
	}
	for _, suffix := range [...]string{"path", "paths", "file", "files", "filename"} {
		if len(name) >= len(suffix) && string(name[len(name)-len(suffix):]) == suffix {
			return fileRole
		}
	}
	return dataRole
}

// onlyData reports, without decoding them, that no key in args has a role.
func onlyData(args []byte) bool {
	for {
		start := bytes.IndexByte(args, '"') + 1
		if start == 0 {
			return true
		}
		end := start
		for ; end < len(args) && args[end] != '"'; end++ {
			if args[end] == '\\' {
				end++
			}
		}
		if end >= len(args) {
			return false
		}

		text := args[start:end]
		args = bytes.TrimLeft(args[end+1:], " \t\r\n")
		isKey := len(args) > 0 && args[0] == ':'
		if isKey && (roleOf(text) != dataRole || bytes.IndexByte(text, '\\') >= 0) {
			return false
		}
	}
}
