// Package interop tests miniclaw against real clients, on a scripted model and
// with no network. With Node 24 on the PATH:
//
//	cd interop && npm install && go test -tags interop
package interop
