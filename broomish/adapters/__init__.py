"""Other libraries' models, seen through the same seam as ours."""
