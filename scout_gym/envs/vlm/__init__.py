"""The env for models that read text and images."""
