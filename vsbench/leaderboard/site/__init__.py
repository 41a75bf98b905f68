"""The static site that `leaderboard build` writes."""
