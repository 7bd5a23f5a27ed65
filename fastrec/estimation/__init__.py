"""Small estimators that several methods share."""
