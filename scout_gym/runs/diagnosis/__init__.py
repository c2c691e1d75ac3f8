"""Why a run scored what it did: figures from its traces, and a cause for each target."""
