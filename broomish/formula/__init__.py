"""R's formula language: text -> syntax tree -> terms -> model frame -> design -> matrix."""
