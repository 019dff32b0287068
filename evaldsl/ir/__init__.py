"""The checked forms that pass between the stages: specs, terms, row expressions and queries."""
