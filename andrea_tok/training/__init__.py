"""From counts to a vocabulary. Every machine makes the same one: docs/method.md says what that rests on."""
