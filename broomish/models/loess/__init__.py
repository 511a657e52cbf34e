"""Local regression, by the original code of Cleveland, Grosse and Shyu in scikit-misc."""
