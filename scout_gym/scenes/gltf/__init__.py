"""Reading and writing glTF 2.0. Meshes keep the axes of their file; transforms bring them into the world."""
