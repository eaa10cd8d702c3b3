"""A saved model applied to new sequences."""
