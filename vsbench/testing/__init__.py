"""The conformance suite and the plugin template."""

from vsbench.testing.conformance import Outcome, assert_conforms, check

__all__ = ["Outcome", "assert_conforms", "check"]
