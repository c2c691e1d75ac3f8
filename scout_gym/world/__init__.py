"""Plain data and geometry. The world frame is in metres, with Z up."""
