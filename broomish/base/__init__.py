"""The seam between the verbs and the models, and the results that both share."""
