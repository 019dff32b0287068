"""Values, labels, diagnostics and findings: the types that every layer shares."""
