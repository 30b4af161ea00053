"""What translation records show: scores, deltas, claims and rankings."""
