"""Training and measuring models. Only `network` and `trainer` need torch."""
