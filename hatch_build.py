"""Puts the examples into the wheel, where `tlaconform init --example` finds them."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Examples(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":  # that reads them from the checkout
            for name in ("modules", "python_impl", "pyproject.toml"):
                build_data["force_include"][name] = f"tlaconform/examples/{name}"
