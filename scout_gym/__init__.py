"""The SpatialScout benchmark as a Gymnasium environment."""
