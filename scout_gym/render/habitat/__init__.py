"""The habitat-sim backend. A scene is baked into GLB files, which a process of its own loads and draws."""
