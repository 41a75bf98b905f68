"""The conformance suite and the plugin template."""
