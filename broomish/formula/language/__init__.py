"""R's expressions: parsing, deparsing and evaluation."""
