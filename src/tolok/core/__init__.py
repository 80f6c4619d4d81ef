"""What every task shares: cases, states, metrics, targets and findings."""
