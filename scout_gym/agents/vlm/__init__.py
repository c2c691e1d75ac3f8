"""A vision-language model as an agent: one conversation for every provider. `runs.model_job` plays it."""
