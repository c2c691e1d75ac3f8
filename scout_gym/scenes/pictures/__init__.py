"""Pictures of a scene, for people. They show ground truth."""
