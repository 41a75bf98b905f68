"""Tables, plots and leaderboard pages."""
