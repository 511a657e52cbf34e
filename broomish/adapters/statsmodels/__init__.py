"""Results that users fitted with statsmodels."""
