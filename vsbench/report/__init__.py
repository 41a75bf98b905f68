"""Tables, plots and pages of results."""

FORMATS = ("table", "markdown", "latex", "csv", "json", "html")
PAGE_FORMATS = ("text", "markdown", "html")
