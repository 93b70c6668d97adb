"""Token files: writing them, and reading them back."""
