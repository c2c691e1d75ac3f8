"""Perception by pretrained networks alone, for any names: proposing boxes, outlining and labelling."""
