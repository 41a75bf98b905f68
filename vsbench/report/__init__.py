"""Tables, plots and pages of results."""

FORMATS = ("table", "markdown", "latex", "csv", "json", "html", "bibtex")
LAYOUTS = ("tables", "paper")
PAGE_FORMATS = ("text", "markdown", "html")
