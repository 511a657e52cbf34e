"""From what users hand over (frames, columns, their own variables) to R vectors."""
