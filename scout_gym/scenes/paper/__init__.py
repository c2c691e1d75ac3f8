"""`paper80`: the published tasks, placed by the rules of their own loader, which are not Habitat's."""
