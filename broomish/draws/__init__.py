"""The functions that give R's own random draws after `set_seed`."""
