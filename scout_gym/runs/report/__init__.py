"""One HTML file that shows runs, and works offline."""
