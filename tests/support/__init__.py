"""What the Python test suites share. Only the standard library is used."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
