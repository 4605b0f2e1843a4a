"""Splitting `Next` into actions, and rewriting it so that each step names its call."""
