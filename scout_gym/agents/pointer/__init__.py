"""`pointer`: one network that plays all ten tools in pointing mode."""
