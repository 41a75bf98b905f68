"""Tables, plots and leaderboard pages."""

FORMATS = ("table", "markdown", "latex", "csv", "json", "html")
