"""URDF furniture: a tree of links, posed and joined into one mesh."""
