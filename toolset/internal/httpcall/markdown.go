package httpcall

import (
	"net/url"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
)

// toMarkdown converts the page at address, and makes its links absolute.
func toMarkdown(html string, address *url.URL) (string, error) {
	tables := table.NewTablePlugin(
		table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
	)
	c := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), tables),
		converter.WithEscapeMode(converter.EscapeModeDisabled), // a secret with a backslash in it would not be masked
	)

	withoutCredentials := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}
	return c.ConvertString(html, converter.WithDomain(withoutCredentials.String()))
}
