"""Classical tests of samples."""
