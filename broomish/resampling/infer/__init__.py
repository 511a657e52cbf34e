"""infer's verbs for inference by simulation."""
