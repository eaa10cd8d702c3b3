"""The order in which a complex trait's parts were acquired."""
