"""The static site: the manual and the leaderboard."""
