"""A person does the task in a browser, and the result is an ordinary run."""
