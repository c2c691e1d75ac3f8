"""Amounts as they are printed. The command line imports this, so it loads nothing else."""


def dollars(amount: float | None) -> str:
    if amount is None:
        return "an unknown cost"
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"
