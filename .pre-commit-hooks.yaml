- id: evaldsl-lint
  name: evaldsl lint
  description: Find every mistake in a spec that can be found without data.
  entry: evaldsl lint
  language: python
  files: \.eval$
