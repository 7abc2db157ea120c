server:
  # miniclaw offers no completions.
  - completion-complete
  # A result is text, JSON and images; a resource or a prompt is text.
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - resources-read-binary
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # The one question that miniclaw asks is an approval. These want forms, samples
  # or roots, or send an answer to a question that was never asked.
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-non-tool-request
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  # No tool needs a capability: a client that cannot ask gets an approval's id.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
