"""A vision-language model as an agent: one loop for every provider."""
