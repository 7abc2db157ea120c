package provider

// A Format is a wire format.
type Format string

// The formats.
const (
	Chat      Format = "Chat Completions"
	Responses Format = "Responses"
	Messages  Format = "Messages"
)

type provider struct {
	name    string
	format  Format
	model   string // the default
	variant bool   // of the row above, so its key alone never chooses it
	baseURL string
	urlVar  string   // the variable that may hold another base URL
	keyVars []string // the first of these variables that is set holds the key
}

// keyVariable returns the name of the first of the provider's variables that is set, or "".
func (p provider) keyVariable(lookup func(string) string) string {
	for _, variable := range p.keyVars {
		if lookup(variable) != "" {
			return variable
		}
	}
	return ""
}

// key returns the provider's key, or "" if none is set.
func (p provider) key(lookup func(string) string) string { return lookup(p.keyVariable(lookup)) }

var providers = []provider{
	{
		name: "openai", format: Responses, model: "gpt-6-luna",
		baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"},
	},
	{
		name: "openai-responses", format: Responses, model: "gpt-6-luna", variant: true,
		baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"},
	},
	{
		name: "anthropic", format: Messages, model: "claude-sonnet-5-5",
		baseURL: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL",
		keyVars: []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"},
	},
	{
		name: "deepseek", format: Chat, model: "deepseek-flash",
		baseURL: "https://api.deepseek.com/v1",
		keyVars: []string{"DEEPSEEK_API_KEY"},
	},
	{
		name: "qwen", format: Chat, model: "qwen3.7-plus",
		baseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1",
		keyVars: []string{"DASHSCOPE_API_KEY"},
	},
	{
		name: "qwen-intl", format: Chat, model: "qwen3.7-plus", variant: true,
		baseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
		keyVars: []string{"DASHSCOPE_API_KEY"},
	},
	{
		name: "moonshot", format: Chat, model: "kimi-k3",
		baseURL: "https://api.moonshot.ai/v1",
		keyVars: []string{"MOONSHOT_API_KEY"},
	},
	{
		name: "moonshot-cn", format: Chat, model: "kimi-k3", variant: true,
		baseURL: "https://api.moonshot.cn/v1",
		keyVars: []string{"MOONSHOT_API_KEY"},
	},
	{
		name: "zhipu", format: Chat, model: "glm-5.3",
		baseURL: "https://open.bigmodel.cn/api/paas/v4",
		keyVars: []string{"ZHIPU_API_KEY"},
	},
	{
		name: "zai", format: Chat, model: "glm-5.3",
		baseURL: "https://api.z.ai/api/paas/v4",
		keyVars: []string{"ZAI_API_KEY"},
	},
	{
		name: "gemini", format: Chat, model: "gemini-3.7-flash",
		baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyVars: []string{"GEMINI_API_KEY"},
	},
	{
		name: "openrouter", format: Chat, model: "openrouter/auto",
		baseURL: "https://openrouter.ai/api/v1",
		keyVars: []string{"OPENROUTER_API_KEY"},
	},
	{
		name: "ollama", format: Chat,
		baseURL: "http://localhost:11434/v1",
	},
	{
		name: "llamacpp", format: Chat, model: "default",
		baseURL: "http://localhost:8080/v1",
	},
}
