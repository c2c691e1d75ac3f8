"""Speed, measured beside other simulators. `docs/speed.md` gives the method."""
