"""Regression tests across Terraform, OpenTofu and provider versions."""

__version__ = "0.1.0"
