"""The first spec that `evaldsl init` drafts."""
