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
  # These need a session, which a stateless server has not.
  - resources-subscribe
  - resources-unsubscribe
  - server-sse-multiple-streams
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # The current revision deprecates logging and sampling, and no tool can use them.
  - tools-call-with-logging
  - tools-call-sampling
